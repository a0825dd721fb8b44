#include "runtime/forward_backward/scalar_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace vitgen {
namespace {

bool has_dense_matrix(const Graph& graph) {
  return std::size_t{graph.state_count} * graph.state_count <= (8 * graph.edge_cost.size()) + 4096;
}

std::vector<ExtendedFloat> convert_costs(std::span<const double> costs) {
  std::vector<ExtendedFloat> weights(costs.size());
  std::ranges::transform(costs, weights.begin(), ExtendedFloat::convert_cost);
  return weights;
}

/// Returns the mean number of states that can emit a code, weighted by the code's total emission
/// probability. Frequent words have the most tags.
double estimate_emitting_state_count(const Graph& graph) {
  double weighted_sum = 0;
  double total_weight = 0;
  for (Symbol code = 0; code < graph.code_count; ++code) {
    const std::uint32_t first = graph.emission_offsets[code];
    const auto costs = graph.emission_cost.subspan(first, graph.emission_offsets[code + 1] - first);
    if (costs.empty()) continue;
    const double weight = std::exp2(-std::clamp(std::ranges::min(costs), -64.0, 64.0));
    weighted_sum += weight * static_cast<double>(costs.size());
    total_weight += weight;
  }
  return total_weight == 0 ? graph.state_count : weighted_sum / total_weight;
}

}  // namespace

ScalarTransitions::ScalarTransitions(const Graph& graph, Recurrence direction)
    : offsets(graph.state_count + 1), edges(graph.edge_cost.size()) {
  const auto for_each_edge = [&](const auto& visit) {
    for (State to = 0; to < graph.state_count; ++to) {
      for (auto index = graph.edge_offsets[to]; index < graph.edge_offsets[to + 1]; ++index) {
        const State from = graph.edge_source[index];
        direction == Recurrence::forward ? visit(from, to, index) : visit(to, from, index);
      }
    }
  };
  for_each_edge(
      [&](State /*source*/, State target, std::uint32_t /*index*/) { ++offsets[target + 1]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  if (has_dense_matrix(graph)) matrix.resize(std::size_t{graph.state_count} * graph.state_count);
  std::vector<std::uint32_t> next_indices = offsets;
  for_each_edge([&](State source, State target, std::uint32_t index) {
    const ExtendedFloat weight = ExtendedFloat::convert_cost(graph.edge_cost[index]);
    edges[next_indices[target]++] = {weight, source, index};
    if (!matrix.empty()) matrix[(std::size_t{target} * graph.state_count) + source] = weight;
  });
}

ScalarModel::ScalarModel(const Graph& graph)
    : forward_transitions(graph, Recurrence::forward),
      backward_transitions(graph, Recurrence::backward),
      start(convert_costs(graph.start_cost)),
      end(convert_costs(graph.end_cost)),
      emissions(convert_costs(graph.emission_cost)) {}

double estimate_scalar_step_cycles(const Graph& graph) {
  const double emitting_count = estimate_emitting_state_count(graph);
  const double indegree = static_cast<double>(graph.edge_cost.size()) / graph.state_count;
  const double term_count = has_dense_matrix(graph) ? std::min(indegree, emitting_count) : indegree;
  return 40 + (emitting_count * ((graph.code_count == 0 ? 50 : 20) + (4 * term_count)));
}

}  // namespace vitgen
