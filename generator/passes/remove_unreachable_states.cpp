#include <numeric>

#include "generator/passes/passes.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {

TransitionGraph remove_unreachable_states(TransitionGraph graph, const WeightedModel& model) {
  const std::uint32_t node_count = graph.size();
  std::vector<std::uint32_t> edge_offsets(node_count + 1, 0);
  for (const auto& edges : graph.incoming_edges) {
    for (const IncomingEdge& edge : edges) ++edge_offsets[edge.from];
  }
  std::partial_sum(edge_offsets.begin(), edge_offsets.end(), edge_offsets.begin());
  std::vector<std::uint32_t> targets(edge_offsets.back());
  for (std::uint32_t to = 0; to < node_count; ++to) {
    for (const IncomingEdge& edge : graph.incoming_edges[to])
      targets[--edge_offsets[edge.from]] = to;
  }

  std::vector<bool> is_reachable(node_count, false);
  std::vector<std::uint32_t> queue;
  const auto mark_reachable = [&](std::uint32_t node) {
    if (is_reachable[node]) return;
    is_reachable[node] = true;
    queue.push_back(node);
  };
  for (std::uint32_t node = 0; node < node_count; ++node) {
    if (model.start_cost[graph.states[node]] != kInfinity) mark_reachable(node);
  }
  for (std::size_t queue_index = 0; queue_index < queue.size();) {
    const std::uint32_t node = queue[queue_index++];
    for (auto edge_index = edge_offsets[node]; edge_index < edge_offsets[node + 1]; ++edge_index)
      mark_reachable(targets[edge_index]);
  }
  if (queue.size() == node_count) return graph;
  if (queue.empty()) mark_reachable(0);

  std::vector<std::uint32_t> reachable_nodes;
  for (std::uint32_t node = 0; node < node_count; ++node) {
    if (is_reachable[node]) reachable_nodes.push_back(node);
  }
  return permute_states(graph, reachable_nodes);
}

}  // namespace vitgen
