#include <numeric>

#include "generator/passes/passes.hpp"

namespace vitgen {

TransitionGraph reverse_state_order(const TransitionGraph& graph) {
  std::vector<std::uint32_t> order(graph.size());
  std::iota(order.rbegin(), order.rend(), 0);
  return permute_states(graph, order);
}

}  // namespace vitgen
