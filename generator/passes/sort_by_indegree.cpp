#include <algorithm>
#include <numeric>

#include "generator/passes/passes.hpp"

namespace vitgen {

TransitionGraph sort_states_by_indegree(const TransitionGraph& graph) {
  std::vector<std::uint32_t> order(graph.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::uint32_t node) { return graph.incoming_edges[node].size(); });
  return permute_states(graph, order);
}

}  // namespace vitgen
