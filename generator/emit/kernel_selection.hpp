#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "generator/backends/cpu/plan.hpp"
#include "generator/emit/options.hpp"

namespace vitgen {

struct SelectedKernel {
  PlanCandidate candidate;
  /// The reason why `candidate` is at level 0 although no level was requested; otherwise empty.
  std::string level_zero_reason{};
};

/// Selects the kernels to generate: for each instruction set and precision, those that the runtime
/// could choose. They reference `model`. Throws Error if their tables exceed the size limit.
std::vector<SelectedKernel> select_kernels(const WeightedModel& model,
                                           const GenerateOptions& options);

/// Returns the precision of a Viterbi kernel, or the direction of a sum-product kernel.
std::string_view get_variant_name(const CpuTarget& target);

/// Formats the plans and operation counts of `kernels` for a banner comment.
std::string describe_selection(const std::vector<SelectedKernel>& kernels);

}  // namespace vitgen
