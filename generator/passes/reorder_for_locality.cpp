// Cuthill-McKee ordering. High-degree states are extracted first, because they are adjacent to
// every part of a chain and would conceal its band structure.
#include <algorithm>
#include <iterator>
#include <optional>

#include "generator/passes/passes.hpp"

namespace vitgen {
namespace {

using Nodes = std::vector<std::uint32_t>;

constexpr std::size_t kBroadcastIndegreeThreshold = 8;
/// The maximum node degree of a component that is ordered as a ring.
constexpr std::size_t kMaxRingDegree = 16;

std::vector<Nodes> build_adjacency_lists(const TransitionGraph& graph) {
  std::vector<std::uint32_t> outdegrees(graph.size(), 0);
  for (const auto& edges : graph.incoming_edges) {
    for (const IncomingEdge& edge : edges) ++outdegrees[edge.from];
  }
  std::vector<Nodes> neighbors(graph.size());
  for (std::uint32_t node = 0; node < graph.size(); ++node)
    neighbors[node].reserve(outdegrees[node] + graph.incoming_edges[node].size());
  for (std::uint32_t to = 0; to < graph.size(); ++to) {
    for (const IncomingEdge& edge : graph.incoming_edges[to]) {
      if (edge.from == to) continue;
      neighbors[to].push_back(edge.from);
      neighbors[edge.from].push_back(to);
    }
  }
  for (Nodes& nodes : neighbors) {
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  }
  return neighbors;
}

/// Removes the high-degree nodes from every list in `neighbors` and returns them.
Nodes extract_high_degree_nodes(std::vector<Nodes>& neighbors) {
  std::vector<std::size_t> degrees;
  degrees.reserve(neighbors.size());
  for (const Nodes& nodes : neighbors) degrees.push_back(nodes.size());
  std::vector<std::size_t> sorted_degrees = degrees;
  std::ranges::sort(sorted_degrees);
  const std::size_t max_degree =
      std::max<std::size_t>(12, 4 * sorted_degrees[sorted_degrees.size() / 2]);

  Nodes high_degree_nodes;
  for (std::uint32_t node = 0; node < neighbors.size(); ++node) {
    if (degrees[node] > max_degree) high_degree_nodes.push_back(node);
    std::erase_if(neighbors[node], [&](auto other) { return degrees[other] > max_degree; });
  }
  return high_degree_nodes;
}

/// Returns the nodes in breadth-first order from `root`, and sets their `visit_ids` to `visit_id`.
Nodes traverse_breadth_first(const std::vector<Nodes>& neighbors, std::uint32_t root, int visit_id,
                             std::vector<int>& visit_ids) {
  Nodes order{root};
  visit_ids[root] = visit_id;
  for (std::size_t queue_index = 0; queue_index < order.size(); ++queue_index) {
    const auto level_begin = static_cast<std::ptrdiff_t>(order.size());
    for (const std::uint32_t node : neighbors[order[queue_index]]) {
      if (visit_ids[node] == visit_id) continue;
      visit_ids[node] = visit_id;
      order.push_back(node);
    }
    std::ranges::sort(order.begin() + level_begin, order.end(), {},
                      [&](auto node) { return std::pair(neighbors[node].size(), node); });
  }
  return order;
}

/// Orders `component` in one direction around a ring; breadth-first search would advance in both
/// and double the number of diagonals. Each step moves to the unvisited neighbor that has the most
/// neighbors in common with the current node. Returns an empty list if it cannot visit every node.
Nodes traverse_ring(const std::vector<Nodes>& neighbors, const Nodes& component, int visit_id,
                    std::vector<int>& visit_ids) {
  Nodes order{component.front()};
  Nodes common_neighbors;
  while (order.size() < component.size()) {
    const Nodes& current_neighbors = neighbors[order.back()];
    visit_ids[order.back()] = visit_id;
    std::optional<std::pair<std::size_t, std::uint32_t>> best;
    for (const std::uint32_t node : current_neighbors) {
      if (visit_ids[node] == visit_id) continue;
      common_neighbors.clear();
      std::ranges::set_intersection(current_neighbors, neighbors[node],
                                    std::back_inserter(common_neighbors));
      if (!best || common_neighbors.size() > best->first) best = {common_neighbors.size(), node};
    }
    if (!best) return {};
    order.push_back(best->second);
  }
  return order;
}

}  // namespace

TransitionGraph reorder_for_locality(const TransitionGraph& graph) {
  std::vector<Nodes> neighbors = build_adjacency_lists(graph);
  Nodes order = extract_high_degree_nodes(neighbors);
  // Nodes of high in-degree are made adjacent so that they share broadcast terms.
  std::ranges::stable_partition(order, [&](std::uint32_t node) {
    return graph.incoming_edges[node].size() > kBroadcastIndegreeThreshold;
  });
  std::vector<int> visit_ids(graph.size(), 0);
  for (const std::uint32_t node : order) visit_ids[node] = -1;
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    if (visit_ids[node] != 0) continue;
    // Each traversal starts from the last node of the previous one: the first ends near an endpoint
    // of a chain, and the second at an endpoint.
    Nodes component{node};
    for (int visit_id = 1; visit_id <= 3; ++visit_id)
      component = traverse_breadth_first(neighbors, component.back(), visit_id, visit_ids);
    const auto has_ring_degree = [&](std::uint32_t member) {
      return neighbors[member].size() == neighbors[node].size() &&
             neighbors[node].size() <= kMaxRingDegree;
    };
    if (std::ranges::all_of(component, has_ring_degree)) {
      if (Nodes ring = traverse_ring(neighbors, component, 4, visit_ids); !ring.empty())
        component = std::move(ring);
    }
    // Orient all chains in the same direction so that they share diagonals.
    if (component.size() > 1 && !std::ranges::binary_search(graph.incoming_edges[component[1]],
                                                            component[0], {}, &IncomingEdge::from))
      std::ranges::reverse(component);
    order.insert(order.end(), component.begin(), component.end());
  }
  return permute_states(graph, order);
}

}  // namespace vitgen
