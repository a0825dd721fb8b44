#include "runtime/cpu/traceback_tables.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/support/cancellation_scope.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

/// Below this in-degree, scanning an edge list is faster than two passes over a dense column.
constexpr std::uint32_t kMinColumnEdgeCount = 24;
/// A self-loop is dominant if its cost, in bits, is below this.
constexpr double kDominantSelfLoopCost = 0.02;

template <class Cost>
std::uint32_t get_lane_count(const Kernel& kernel) {
  return static_cast<std::uint32_t>(get_vector_bytes(kernel.isa)) / sizeof(Cost);
}

}  // namespace

template <class Cost>
RowMap<Cost>::RowMap(const Graph& graph, const Kernel& kernel)
    : row_vector_count(kernel.row_vector_count), state_vector_count(kernel.state_vector_count) {
  const std::size_t position_count =
      std::size_t{state_vector_count} *
      (kernel.kind == KernelKind::rows ? get_lane_count<Cost>(kernel) : 1);
  states.assign(position_count, static_cast<Cost>(kNoState));
  end_costs.assign(position_count, kImpossibleCost<Cost>);
  zero_costs = end_costs;
  for (State state = graph.state_count; state-- > 0;) {
    const std::uint32_t position = kernel.state_positions[state];
    if (position == kNoState) continue;
    fallback_state = state;
    states[position] = state;
    end_costs[position] = to_weight<Cost>(graph.end_cost[state], graph.scale);
    zero_costs[position] = 0;
  }
}

template <class Cost>
TracebackTables<Cost>::TracebackTables(const Graph& graph, const Kernel& kernel,
                                       const RowMap<Cost>& row_map)
    : map(row_map), incoming_edges(graph.state_count) {
  edges.reserve(graph.edge_source.size());
  std::size_t dominant_self_loop_count = 0;
  for (State target = 0; target < graph.state_count; ++target) {
    CancellationScope::poll_cancellation();
    incoming_edges[target].first_edge = static_cast<std::uint32_t>(edges.size());
    for (auto edge = graph.edge_offsets[target]; edge < graph.edge_offsets[target + 1]; ++edge) {
      const State source = graph.edge_source[edge];
      if (kernel.state_positions[source] == kNoState) continue;
      dominant_self_loop_count +=
          source == target && graph.edge_cost[edge] < kDominantSelfLoopCost ? 1 : 0;
      edges.push_back({kernel.state_positions[source], source,
                       to_weight<Cost>(graph.edge_cost[edge], graph.scale)});
    }
    incoming_edges[target].end_edge = static_cast<std::uint32_t>(edges.size());
    if (kernel.state_positions[target] == kNoState) continue;
    states.push_back(target);
    positions.push_back(kernel.state_positions[target]);
  }
  has_dominant_self_loops = 2 * dominant_self_loop_count > states.size();
  positions.resize(round_up(positions.size(), 4));
  const std::uint32_t lane_count = get_lane_count<Cost>(kernel);
  method = select_method(kernel.kind, lane_count);
  if (method != Method::lists) {
    build_dense_matrix(lane_count);
    if (kernel.kind == KernelKind::lanes) edges = {};
  } else if (kernel.kind == KernelKind::rows) {
    build_dense_columns(lane_count);
  }
}

template <class Cost>
typename TracebackTables<Cost>::Method TracebackTables<Cost>::select_method(
    KernelKind kind, std::uint32_t lane_count) const {
  // Paths mostly visit states of high in-degree, so weight each list's length by its in-degree.
  double squared_in_degree_sum = 0;
  for (const IncomingEdges& incoming : incoming_edges)
    squared_in_degree_sum += std::pow(incoming.end_edge - incoming.first_edge, 2);
  const double list_cycles = 6 + 2 * squared_in_degree_sum / std::max<double>(1, edges.size());
  const auto target_count = static_cast<double>(incoming_edges.size());
  if (kind == KernelKind::rows) {
    return target_count <= lane_count && 1.5 * target_count < 10 + list_cycles ? Method::permuted
                                                                               : Method::lists;
  }
  if (lane_count >= 8 && target_count <= 2 * lane_count) return Method::permuted;
  const bool is_matrix_small = target_count * target_count <= 64.0 * edges.size() + 1e5;
  return is_matrix_small && 4.0 * map.state_vector_count / lane_count < list_cycles
             ? Method::columns
             : Method::lists;
}

template <class Cost>
void TracebackTables<Cost>::build_dense_matrix(std::uint32_t lane_count) {
  const bool is_permuted = method == Method::permuted;
  dense_stride = static_cast<std::uint32_t>(
      is_permuted ? round_up(incoming_edges.size(), lane_count) : positions.size());
  dense_weights.assign(dense_stride * (is_permuted ? positions.size() : incoming_edges.size()),
                       kImpossibleCost<Cost>);
  std::vector<std::size_t> rank(incoming_edges.size());
  for (std::size_t i = 0; i < states.size(); ++i) rank[static_cast<State>(states[i])] = i;
  for (std::size_t target = 0; target < incoming_edges.size(); ++target) {
    for (auto edge_index = incoming_edges[target].first_edge;
         edge_index < incoming_edges[target].end_edge; ++edge_index) {
      const std::size_t source_rank = rank[edges[edge_index].state];
      dense_weights[is_permuted ? source_rank * dense_stride + target
                                : target * dense_stride + source_rank] = edges[edge_index].cost;
    }
  }
}

template <class Cost>
void TracebackTables<Cost>::build_dense_columns(std::uint32_t lane_count) {
  for (IncomingEdges& incoming : incoming_edges) {
    const std::span<const Edge> state_edges(edges.data() + incoming.first_edge,
                                            incoming.end_edge - incoming.first_edge);
    if (state_edges.size() < kMinColumnEdgeCount) continue;
    CancellationScope::poll_cancellation();
    const auto [low, high] =
        std::minmax_element(state_edges.begin(), state_edges.end(),
                            [](const Edge& a, const Edge& b) { return a.position < b.position; });
    const std::uint32_t begin_index = low->position / lane_count;
    const std::uint32_t end_index = high->position / lane_count + 1;
    if (end_index - begin_index > state_edges.size()) continue;
    incoming.first_vector = begin_index;
    incoming.end_vector = end_index;
    incoming.column_offset = dense_weights.size() / lane_count;
    dense_weights.resize(dense_weights.size() + std::size_t{end_index - begin_index} * lane_count,
                         kImpossibleCost<Cost>);
    for (const Edge& edge : state_edges)
      dense_weights[(incoming.column_offset - begin_index) * lane_count + edge.position] =
          edge.cost;
  }
}

template struct RowMap<std::uint32_t>;
template struct RowMap<double>;
template struct TracebackTables<std::uint32_t>;
template struct TracebackTables<double>;

}  // namespace vitgen
