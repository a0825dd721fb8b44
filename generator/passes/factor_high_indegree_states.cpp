#include <algorithm>
#include <numeric>
#include <utility>

#include "generator/passes/passes.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kMaxAuxiliaryStates = 256;

}  // namespace

TransitionGraph factor_high_indegree_states(TransitionGraph graph, const Arithmetic& arithmetic) {
  std::vector<std::uint32_t> high_indegree_nodes(graph.size());
  std::iota(high_indegree_nodes.begin(), high_indegree_nodes.end(), 0);
  const auto get_indegree = [&](std::uint32_t node) { return graph.incoming_edges[node].size(); };
  const auto median = high_indegree_nodes.begin() + graph.size() / 2;
  std::ranges::nth_element(high_indegree_nodes, median, {}, get_indegree);
  const std::size_t indegree_threshold = std::max<std::size_t>(12, 6 * get_indegree(*median));
  std::erase_if(high_indegree_nodes,
                [&](std::uint32_t node) { return get_indegree(node) <= indegree_threshold; });
  std::ranges::sort(high_indegree_nodes, [&](auto a, auto b) {
    return std::pair(get_indegree(b), a) < std::pair(get_indegree(a), b);
  });

  for (const std::uint32_t node : high_indegree_nodes) {
    if (graph.auxiliary_edges.size() == kMaxAuxiliaryStates) break;
    std::vector<IncomingEdge> factored_edges;
    std::vector<IncomingEdge> remaining_edges;
    for (const IncomingEdge& edge : graph.incoming_edges[node]) {
      (edge.from < graph.size() && edge.cost < arithmetic.get_saturation_cost() ? factored_edges
                                                                                : remaining_edges)
          .push_back(edge);
    }
    if (factored_edges.size() <= indegree_threshold) continue;
    const double shared_cost = arithmetic.is_sum_product()
                                   ? 0
                                   : std::ranges::min(factored_edges, {}, &IncomingEdge::cost).cost;
    for (IncomingEdge& edge : factored_edges) edge.cost -= shared_cost;
    remaining_edges.push_back(
        {graph.size() + static_cast<std::uint32_t>(graph.auxiliary_edges.size()), shared_cost});
    graph.auxiliary_edges.push_back(std::move(factored_edges));
    graph.incoming_edges[node] = std::move(remaining_edges);
  }
  return graph;
}

}  // namespace vitgen
