#pragma once

#include <optional>
#include <vector>

#include "generator/emit/naming.hpp"
#include "vitgen/contract.hpp"
#include "vitgen/isa.hpp"

namespace vitgen {

struct GenerateOptions {
  OutputNames naming;
  /// By default, level 1 or higher is used if it is within 10% of the fastest plan's time.
  std::optional<int> level{};
  /// In order of preference, without duplicates. The output does not depend on the host CPU.
  std::vector<Isa> isas{Isa::avx512, Isa::avx2, Isa::sse2, Isa::neon};
  /// Omits the fixed-point kernels.
  bool use_float64 = false;
  /// The sum-product kernels to add: none, `forward` for likelihoods, or both for posteriors.
  std::vector<Recurrence> sum_product_directions{};
};

}  // namespace vitgen
