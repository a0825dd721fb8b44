// An auxiliary state with incoming costs a(i) and outgoing costs b(j) adds a path of cost
// a(i) + b(j) from i to j. This is valid if a(i) + b(j) >= cost(i, j) for all its i and j, and it
// replaces the edges for which equality holds. In min-plus the other edges dominate that path and
// stay as they are. In sum-product they keep only the residual p(i, j) - 2^-(a(i) + b(j)).
#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "generator/ir/auxiliary_state.hpp"
#include "generator/passes/passes.hpp"
#include "runtime/support/cancellation_scope.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kMaxRankOneBlocks = 8;
/// If it saves fewer edges than this, an auxiliary state's latency outweighs the saving.
constexpr std::ptrdiff_t kMinSavedEdges = 8;

bool has_source(const AuxiliaryState& auxiliary_state, const IncomingEdge& edge) {
  return edge.from < auxiliary_state.costs.size() && auxiliary_state.costs[edge.from] != kInfinity;
}

struct FactoredEdge {
  double cost = -kInfinity;
  std::ptrdiff_t replaced_edge_count = 0;
};

/// Returns the edge from `auxiliary_state` to a state with the incoming `edges`, whose cost is
/// b(j) = max over i of (cost(i, j) - a(i)). Returns nullopt if `edges` lacks one of its sources or
/// if fewer than two edges would be replaced.
std::optional<FactoredEdge> find_factored_edge(const AuxiliaryState& auxiliary_state,
                                               const std::vector<IncomingEdge>& edges,
                                               double saturation_cost) {
  if (edges.size() < auxiliary_state.source_count) return std::nullopt;
  FactoredEdge factored_edge;
  std::size_t matched_source_count = 0;
  for (const IncomingEdge& edge : edges) {
    if (!has_source(auxiliary_state, edge)) continue;
    if (edge.cost >= saturation_cost) return std::nullopt;
    ++matched_source_count;
    const double cost = edge.cost - auxiliary_state.costs[edge.from];
    if (cost > factored_edge.cost) factored_edge = {cost, 0};
    if (cost == factored_edge.cost) ++factored_edge.replaced_edge_count;
  }
  if (matched_source_count < auxiliary_state.source_count || factored_edge.replaced_edge_count < 2)
    return std::nullopt;
  return factored_edge;
}

std::ptrdiff_t count_saved_edges(const AuxiliaryState& auxiliary_state,
                                 const TransitionGraph& graph, double saturation_cost) {
  auto saved_edge_count = -static_cast<std::ptrdiff_t>(auxiliary_state.source_count);
  for (const auto& edges : graph.incoming_edges) {
    if (const auto factored_edge = find_factored_edge(auxiliary_state, edges, saturation_cost))
      saved_edge_count += factored_edge->replaced_edge_count - 1;
  }
  return saved_edge_count;
}

/// Returns the cost of the probability 2^-cost - 2^-(cost + difference), for `difference` > 0.
double compute_residual_cost(double cost, double difference) {
  return cost - std::log2(-std::expm1(-difference * std::numbers::ln2));
}

double find_most_frequent_cost(std::vector<IncomingEdge> edges) {
  std::ranges::sort(edges, {}, &IncomingEdge::cost);
  std::size_t best_index = 0;
  std::size_t max_run_length = 0;
  for (std::size_t i = 0, run_length = 0; i < edges.size(); ++i) {
    run_length = i > 0 && edges[i].cost == edges[i - 1].cost ? run_length + 1 : 1;
    if (run_length > max_run_length) {
      max_run_length = run_length;
      best_index = i;
    }
  }
  return edges[best_index].cost;
}

/// Derives three candidates from the sources of the state of maximum in-degree: those whose edge
/// has the most frequent cost; all of them with a(i) = 0; and all of them with a(i) set to the
/// maximum outgoing edge cost of i.
std::vector<AuxiliaryState> create_auxiliary_candidates(const TransitionGraph& graph,
                                                        double saturation_cost) {
  std::vector<IncomingEdge> sources =
      *std::ranges::max_element(graph.incoming_edges, {}, &std::vector<IncomingEdge>::size);
  std::erase_if(sources, [&](const IncomingEdge& edge) {
    return edge.from >= graph.size() || edge.cost >= saturation_cost;
  });
  if (sources.size() < 4) return {};

  std::vector<IncomingEdge> equal_cost_edges = sources;
  const double most_frequent_cost = find_most_frequent_cost(sources);
  std::erase_if(equal_cost_edges,
                [&](const IncomingEdge& edge) { return edge.cost != most_frequent_cost; });

  std::vector<double> max_costs(graph.size() + graph.auxiliary_edges.size(), -kInfinity);
  for (const auto& edges : graph.incoming_edges) {
    for (const IncomingEdge& edge : edges) {
      if (edge.cost < saturation_cost)
        max_costs[edge.from] = std::max(max_costs[edge.from], edge.cost);
    }
  }
  std::vector<IncomingEdge> zero_cost_edges = sources;
  for (IncomingEdge& edge : zero_cost_edges) edge.cost = 0;
  for (IncomingEdge& edge : sources) edge.cost = max_costs[edge.from];
  return {create_auxiliary_state(equal_cost_edges, graph.size()),
          create_auxiliary_state(zero_cost_edges, graph.size()),
          create_auxiliary_state(sources, graph.size())};
}

}  // namespace

TransitionGraph factor_rank_one_blocks(TransitionGraph graph, const Arithmetic& arithmetic) {
  if (arithmetic.is_symbolic()) return graph;
  const double saturation_cost = arithmetic.get_saturation_cost();
  while (graph.auxiliary_edges.size() < kMaxRankOneBlocks) {
    std::optional<AuxiliaryState> best;
    // Saving under 1/16 of the edges does not compensate for fragmenting the regular blocks.
    std::ptrdiff_t max_saved_edge_count =
        std::max(kMinSavedEdges, static_cast<std::ptrdiff_t>(graph.count_edges() / 16)) - 1;
    for (AuxiliaryState& auxiliary_state : create_auxiliary_candidates(graph, saturation_cost)) {
      CancellationScope::poll_cancellation();
      const std::ptrdiff_t saved_edge_count =
          count_saved_edges(auxiliary_state, graph, saturation_cost);
      if (saved_edge_count <= max_saved_edge_count) continue;
      max_saved_edge_count = saved_edge_count;
      best = std::move(auxiliary_state);
    }
    if (!best) break;
    const std::uint32_t node = add_auxiliary_state(*best, graph);
    for (auto& edges : graph.incoming_edges) {
      const auto factored_edge = find_factored_edge(*best, edges, saturation_cost);
      if (!factored_edge) continue;
      std::erase_if(edges, [&](const IncomingEdge& edge) {
        return has_source(*best, edge) && edge.cost - best->costs[edge.from] == factored_edge->cost;
      });
      for (IncomingEdge& edge : edges) {
        if (!arithmetic.is_sum_product() || !has_source(*best, edge)) continue;
        edge.cost = compute_residual_cost(
            edge.cost, factored_edge->cost - (edge.cost - best->costs[edge.from]));
      }
      edges.push_back({node, factored_edge->cost});
    }
  }
  return graph;
}

}  // namespace vitgen
