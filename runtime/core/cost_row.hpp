// Operations on rows of per-state costs in bits, and the accuracy checks on fixed32 results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "vitgen/cost_units.hpp"
#include "vitgen/runner.hpp"

namespace vitgen {

using Row = std::vector<double>;

/// Subtracting from 0 keeps a cost of 0 from becoming -0.
constexpr double to_log_prob(double bits) { return 0.0 - bits * std::numbers::ln2; }

inline void run_single_task(const Runner& runner, Task& task, Precision precision) {
  runner.run_tasks({&task, 1}, precision);
}

/// Returns the row with cost 0 for `state` and infinity elsewhere.
Row make_unit_row(std::size_t state_count, State state);

/// Subtracts the minimum cost from `row` and returns it. In fixed32 the minimum is first rounded
/// down to an even unit count, which preserves parity. `row` is unchanged if it has no finite cost
/// (returns infinity), or if the minimum is so negative that subtracting it would lose another
/// cost's precision (returns 0). `offset` is the total already subtracted from `row`.
double normalize_row(std::span<double> row, const Graph& graph, Precision precision,
                     double offset = 0);

/// Returns `row` as a valid fixed32 initial row: costs below kFixed32SaturationCost are rounded to
/// an even unit count.
Row quantize_row(std::span<const double> row, const Graph& graph);

/// Whether `cost` is infinite or, in fixed32, only a lower bound.
inline bool is_saturated_or_infinite(double cost, const Graph& graph, Precision precision) {
  return precision == Precision::fixed32 ? is_saturated(cost, graph.scale) : cost == kInfinity;
}

/// Returns the min-plus identity matrix in row-major order.
Row make_identity_matrix(std::size_t state_count);

/// The absolute term of the documented error bound, minus a safety margin, in bits.
inline constexpr double kAbsoluteTolerance = 0.9e-4;

/// Whether `cost`, a sum of `weight_count` quantized weights, meets the documented error bound.
/// Each weight has an error of at most one unit, on both the computed and the true best path.
inline bool meets_error_bound(double cost, double weight_count, const Graph& graph,
                              double absolute_tolerance = kAbsoluteTolerance) {
  return weight_count <= graph.scale * (1.9e-6 * cost + absolute_tolerance);
}

/// Returns the state j that minimizes row[j] + end_cost[j] (the lowest index on ties), or kNoState
/// if every sum is infinite.
State find_best_final_state(std::span<const double> row, const Graph& graph);

/// Returns the state i that minimizes row[i] + edge_cost(i, state); the lowest index on ties.
State find_predecessor_in_row(std::span<const double> row, State state, const Graph& graph);

/// Returns the index of the first step of `task` at which every state has probability 0, or
/// `task.length` if there is none.
std::size_t find_first_impossible_step(const Runner& runner, const Task& task);

}  // namespace vitgen
