#include "generator/ir/transition_graph.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/support/cancellation_scope.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {

Arithmetic::Arithmetic(const WeightedModel& model, Precision precision, Semiring semiring)
    : semiring_(semiring),
      scale_(precision == Precision::fixed32 ? model.scale : 0),
      emission_bias_(is_fixed_point() ? model.emission_bias : 0),
      saturation_cost_(is_fixed_point() ? kFixed32SaturationCost : kInfinity) {}

double Arithmetic::quantize_cost(double bits) const {
  return is_fixed_point() ? to_weight<std::uint32_t>(bits, scale_) : bits;
}

std::size_t TransitionGraph::count_edges() const {
  std::size_t edge_count = 0;
  for (const auto& edges : incoming_edges) edge_count += edges.size();
  for (const auto& edges : auxiliary_edges) edge_count += edges.size();
  return edge_count;
}

std::vector<std::uint32_t> TransitionGraph::compute_state_positions(std::uint32_t state_count,
                                                                    std::uint32_t offset) const {
  std::vector<std::uint32_t> result(state_count, kNoState);
  for (std::uint32_t node = 0; node < size(); ++node) result[states[node]] = node + offset;
  return result;
}

TransitionGraph create_transition_graph(const WeightedModel& model, const Arithmetic& arithmetic) {
  TransitionGraph graph;
  graph.states.resize(model.state_count);
  std::iota(graph.states.begin(), graph.states.end(), 0);
  graph.incoming_edges.resize(model.state_count);
  for (State to = 0; to < model.state_count; ++to) {
    CancellationScope::poll_cancellation();
    graph.incoming_edges[to].reserve(model.edge_offsets[to + 1] - model.edge_offsets[to]);
    for (auto edge_index = model.edge_offsets[to]; edge_index < model.edge_offsets[to + 1];
         ++edge_index) {
      graph.incoming_edges[to].push_back(
          {model.edge_source[edge_index],
           arithmetic.is_symbolic() ? edge_index + 1
                                    : arithmetic.quantize_cost(model.edge_cost[edge_index])});
    }
  }
  return graph;
}

TransitionGraph permute_states(const TransitionGraph& graph,
                               const std::vector<std::uint32_t>& order) {
  std::vector<std::uint32_t> new_indices(graph.size(), kNoState);
  for (std::uint32_t node = 0; node < order.size(); ++node) new_indices[order[node]] = node;
  TransitionGraph result;
  for (const std::uint32_t node : order) {
    result.states.push_back(graph.states[node]);
    std::vector<IncomingEdge>& edges = result.incoming_edges.emplace_back();
    edges.reserve(graph.incoming_edges[node].size());
    for (const IncomingEdge& edge : graph.incoming_edges[node]) {
      if (new_indices[edge.from] != kNoState) edges.push_back({new_indices[edge.from], edge.cost});
    }
    std::ranges::sort(edges, {}, &IncomingEdge::from);
  }
  return result;
}

}  // namespace vitgen
