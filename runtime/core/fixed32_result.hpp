#pragma once

#include <algorithm>

#include "runtime/core/cost_row.hpp"
#include "vitgen/runner.hpp"

namespace vitgen {

/// Subtracts the emission bias from the fixed32 result of a whole sequence, and returns whether the
/// result is exact and meets the error bound. If not, resets `task` for a rerun.
inline bool try_accept_fixed32_result(Task& task, const Graph& graph) {
  const double total_bias = graph.emission_bias * static_cast<double>(task.length);
  const double weight_count = 2 * static_cast<double>(task.length) + 1;
  const auto remove_bias_and_check = [&](double& cost) {
    const bool is_exact = !is_saturated(cost, graph.scale);
    cost -= total_bias;
    return is_exact && meets_error_bound(cost, weight_count, graph);
  };
  if (remove_bias_and_check(task.cost) &&
      (task.final_row == nullptr ||
       std::all_of(task.final_row, task.final_row + graph.state_count, remove_bias_and_check))) {
    return true;
  }
  task.final_state = kNoState;
  return false;
}

}  // namespace vitgen
