// Per-step access to a Task's observations, for runners whose kernels do not read them directly.
#pragma once

#include <cstddef>
#include <cstring>
#include <numbers>

#include "runtime/core/density.hpp"
#include "runtime/core/observation_codes.hpp"
#include "vitgen/runner.hpp"

namespace vitgen {

/// Returns the code at `step`. The model must read symbols.
inline Symbol get_observed_code(const Graph& graph, const Task& task, std::size_t step) {
  return load_observation_code(task.observations, graph.get_step_bytes(), step);
}

/// Returns the emission cost of `state` at `step`, in bits. The model must read per-step scores
/// or features.
inline double get_score_cost(const Graph& graph, const Task& task, std::size_t step, State state) {
  if (!graph.distribution.empty()) {
    const auto* const features = reinterpret_cast<const double*>(task.observations);
    return -std::numbers::log2e *
           compute_log_density(graph.distribution, state,
                               {features + step * graph.column_count, graph.column_count});
  }
  double score = 0;
  const std::size_t index = step * graph.column_count + graph.score_column[state];
  std::memcpy(&score, task.observations + index * sizeof score, sizeof score);
  return -score * std::numbers::log2e;
}

}  // namespace vitgen
