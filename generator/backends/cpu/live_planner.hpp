// Plans the live (pruned) kernel, which processes only the states that can emit the current symbol
// and are not dominated by the best state. It runs only in float64.
#pragma once

#include <optional>

#include "generator/backends/cpu/plan.hpp"

namespace vitgen {

/// Returns whether the live kernel should replace both the lanes and rows kernels for `model`.
bool should_use_live_kernel(const WeightedModel& model, Isa isa, std::optional<int> level);

/// Runs in time linear in the model's size. Throws Error if `level` is not 0, if the model reads
/// per-step scores, or if it has too many states for a table indexed by state pairs.
PlanCandidate plan_live_kernel(const WeightedModel& model, Isa isa, int level);

/// Builds the dense tables if `is_dense` is set, and otherwise the sparse (list) tables.
Plan build_live_plan(const WeightedModel& model, bool is_dense);

}  // namespace vitgen
