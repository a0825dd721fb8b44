#include "runtime/core/cost_row.hpp"

#include <algorithm>
#include <cmath>
#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

/// A cost within this many bits of the row minimum has a rounding error of at most 1e-10.
constexpr double kSafeCostGap = 0x1p20;
/// A larger gap may be this multiple of the state's total cost, which loses 10 of 53 mantissa bits.
constexpr double kMaxCostGapRatio = 0x1p10;

/// Whether subtracting `min_cost` would lose the precision of another cost in `row`. A very large
/// positive score causes such a gap. The best state may later become impossible, and the other
/// costs must then still be accurate.
bool would_lose_precision(double min_cost, std::span<const double> row, double offset) {
  return min_cost < 0 &&
         std::any_of(
             row.begin(), row.end(),
             [&](double cost) {
               return cost - min_cost >
                      std::max(kSafeCostGap, kMaxCostGapRatio * std::abs(offset + cost));
             });
}

}  // namespace

Row make_unit_row(std::size_t state_count, State state) {
  VITGEN_ASSERT(state < state_count);
  Row row(state_count, kInfinity);
  row[state] = 0;
  return row;
}

Row make_identity_matrix(std::size_t state_count) {
  Row matrix(state_count * state_count, kInfinity);
  for (std::size_t state = 0; state < state_count; ++state) matrix[state * state_count + state] = 0;
  return matrix;
}

double normalize_row(std::span<double> row, const Graph& graph, Precision precision,
                     double offset) {
  VITGEN_ASSERT(row.size() == graph.state_count);
  double min_cost = *std::min_element(row.begin(), row.end());
  if (min_cost == kInfinity) return min_cost;
  // A model with a fixed-point scale has no such gaps, and requires a row minimum of 0.
  if (graph.scale == 0 && would_lose_precision(min_cost, row, offset)) return 0;
  if (precision == Precision::fixed32)
    min_cost = 2 * std::floor(min_cost * graph.scale / 2) / graph.scale;
  for (double& cost : row) cost -= min_cost;
  return min_cost;
}

Row quantize_row(std::span<const double> row, const Graph& graph) {
  VITGEN_ASSERT(graph.scale != 0);
  Row result(row.begin(), row.end());
  for (double& cost : result) {
    const auto units = to_weight<std::uint32_t>(cost, graph.scale);
    if (units != kFixed32SaturationCost) cost = units / graph.scale;
  }
  return result;
}

State find_best_final_state(std::span<const double> row, const Graph& graph) {
  VITGEN_ASSERT(row.size() == graph.state_count);
  State best_state = kNoState;
  double min_cost = kInfinity;
  for (State state = 0; state < row.size(); ++state) {
    const double cost = row[state] + graph.end_cost[state];
    if (cost >= min_cost) continue;
    min_cost = cost;
    best_state = state;
  }
  return best_state;
}

State find_predecessor_in_row(std::span<const double> row, State state, const Graph& graph) {
  State best_state = kNoState;
  double min_cost = kInfinity;
  for (auto edge = graph.edge_offsets[state]; edge < graph.edge_offsets[state + 1]; ++edge) {
    const double cost = row[graph.edge_source[edge]] + graph.edge_cost[edge];
    best_state = cost < min_cost ? graph.edge_source[edge] : best_state;
    min_cost = std::min(min_cost, cost);
  }
  return best_state;
}

std::size_t find_first_impossible_step(const Runner& runner, const Task& task) {
  const Graph& graph = runner.get_graph();
  Row last_possible_row;
  if (task.initial_row != nullptr)
    last_possible_row.assign(task.initial_row, task.initial_row + graph.state_count);
  Row next_row(graph.state_count);
  // Exponential search followed by bisection, so the run time is proportional to the result.
  std::size_t lower_bound = 0;
  std::size_t upper_bound = task.length + 1;
  for (std::size_t stride = 64; lower_bound + 1 < upper_bound; stride *= 2) {
    Task probe{.observations = task.observations + lower_bound * graph.get_step_bytes(),
               .length = std::min(stride, (upper_bound - lower_bound) / 2),
               .initial_row = last_possible_row.empty() ? nullptr : last_possible_row.data(),
               .final_row = next_row.data()};
    run_single_task(runner, probe, Precision::float64);
    if (normalize_row(next_row, graph, Precision::float64) == kInfinity) {
      upper_bound = lower_bound + probe.length;
    } else {
      lower_bound += probe.length;
      last_possible_row = next_row;
    }
    stride = probe.length;
  }
  return lower_bound;
}

}  // namespace vitgen
