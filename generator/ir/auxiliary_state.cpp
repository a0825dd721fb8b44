#include "generator/ir/auxiliary_state.hpp"

#include <algorithm>

#include "vitgen/cost_units.hpp"

namespace vitgen {

AuxiliaryState create_auxiliary_state(const std::vector<IncomingEdge>& edges,
                                      std::uint32_t state_count) {
  AuxiliaryState auxiliary_state{std::vector<double>(state_count, kInfinity), edges.size()};
  const double min_cost = edges.empty() ? 0 : std::ranges::min(edges, {}, &IncomingEdge::cost).cost;
  for (const IncomingEdge& edge : edges) auxiliary_state.costs[edge.from] = edge.cost - min_cost;
  return auxiliary_state;
}

std::uint32_t add_auxiliary_state(const AuxiliaryState& auxiliary_state, TransitionGraph& graph) {
  std::vector<IncomingEdge>& edges = graph.auxiliary_edges.emplace_back();
  for (std::uint32_t from = 0; from < graph.size(); ++from) {
    if (auxiliary_state.costs[from] != kInfinity)
      edges.push_back({from, auxiliary_state.costs[from]});
  }
  return graph.size() + static_cast<std::uint32_t>(graph.auxiliary_edges.size()) - 1;
}

}  // namespace vitgen
