#include "generator/passes/passes.hpp"
#include "runtime/support/assert.hpp"

namespace vitgen {

TransitionGraph transpose_graph(const TransitionGraph& graph) {
  VITGEN_ASSERT(graph.auxiliary_edges.empty());
  TransitionGraph result;
  result.states = graph.states;
  result.incoming_edges.resize(graph.size());
  for (std::uint32_t to = 0; to < graph.size(); ++to) {
    for (const IncomingEdge& edge : graph.incoming_edges[to])
      result.incoming_edges[edge.from].push_back({to, edge.cost});
  }
  return result;
}

}  // namespace vitgen
