#include <utility>

#include "generator/passes/passes.hpp"

namespace vitgen {

TransitionGraph densify_graph(TransitionGraph graph, const Arithmetic& arithmetic) {
  for (std::vector<IncomingEdge>& edges : graph.incoming_edges) {
    std::vector<IncomingEdge> dense_edges(graph.size());
    for (std::uint32_t from = 0; from < dense_edges.size(); ++from)
      dense_edges[from] = {from, arithmetic.get_saturation_cost()};
    for (const IncomingEdge& edge : edges) dense_edges[edge.from] = edge;
    edges = std::move(dense_edges);
  }
  return graph;
}

}  // namespace vitgen
