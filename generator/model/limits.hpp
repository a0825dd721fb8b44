// The size limits of a model. kMaxNameBytes limits the size of each name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/io/encoding.hpp"

namespace vitgen {

/// An inclusive upper bound on a count, and the plural noun that names it in error messages.
struct SizeLimit {
  std::uint64_t max_count = 0;
  std::string_view unit;

  [[nodiscard]] std::string format_exceeded_message() const {
    return "the model exceeds the limit of " + std::to_string(max_count) + " " + std::string(unit);
  }
};

// A few bytes can describe a maximum-size sparse model, so fuzzing builds lower the limits to keep
// such inputs from dominating the run time.
#if defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
inline constexpr std::uint64_t kLimitScale = 100;
#else
inline constexpr std::uint64_t kLimitScale = 1'000'000;
#endif

inline constexpr SizeLimit kStateLimit{2 * kLimitScale, "states"};
inline constexpr SizeLimit kSymbolLimit{2 * kLimitScale, "symbols"};
inline constexpr SizeLimit kColumnLimit{kMaxColumnCount, "columns"};
/// The edge and emission limits count only nonzero values.
inline constexpr SizeLimit kEdgeLimit{200 * kLimitScale, "edges"};
inline constexpr SizeLimit kEmissionLimit{200 * kLimitScale, "emissions"};
inline constexpr SizeLimit kFeatureLimit{kLimitScale, "features"};
inline constexpr SizeLimit kCorrelatedFeatureLimit{1024, "features in a covariance matrix"};
inline constexpr SizeLimit kParameterLimit{200 * kLimitScale, "emission parameters"};
inline constexpr SizeLimit kNestingLimit{64, "levels of nesting"};

}  // namespace vitgen
