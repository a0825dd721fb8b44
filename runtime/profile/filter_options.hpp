// The options of the Forward pipeline. The defaults are HMMER's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace vitgen::profile {

/// MSV, bias, Viterbi and Forward.
inline constexpr std::size_t kFilterCount = 4;

/// The largest P-value that passes each filter.
struct FilterOptions {
  double msv_p_value = 0.02;
  double viterbi_p_value = 1e-3;
  double forward_p_value = 1e-5;
  bool uses_bias_filter = true;
};

inline constexpr FilterOptions kNoFilters{1, 1, 1, false};

struct DomainOptions {
  /// Subtracts the null2 correction for biased composition.
  bool corrects_bias = true;
  std::uint32_t seed = 42;
  /// If set, each domain is scored as if it were in a target of this length.
  std::optional<std::size_t> window_length{};
};

}  // namespace vitgen::profile
