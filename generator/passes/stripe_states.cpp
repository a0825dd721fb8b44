#include <numeric>

#include "generator/passes/passes.hpp"

namespace vitgen {

TransitionGraph stripe_states(const TransitionGraph& graph, std::uint32_t lane_count) {
  const std::uint32_t vector_count = graph.size() / lane_count;
  std::vector<std::uint32_t> order(graph.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::uint32_t position = 0; position < vector_count * lane_count; ++position)
    order[position] = position % lane_count * vector_count + position / lane_count;
  return permute_states(graph, order);
}

}  // namespace vitgen
