#include "generator/passes/passes.hpp"
#include "vitgen/cost_units.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tests/support/random_model.hpp"

namespace vitgen::test {
namespace {

using TransitionCosts = std::map<std::pair<State, State>, double>;

/// Returns the minimum one-step cost of each connected pair of model states, over direct edges and
/// paths through an auxiliary state.
TransitionCosts compute_transition_costs(const TransitionGraph& graph,
                                         const Arithmetic& arithmetic) {
  TransitionCosts costs;
  const auto record_cost = [&](std::uint32_t from, std::uint32_t to, double cost) {
    if (cost >= arithmetic.get_saturation_cost()) return;
    double& min_cost =
        costs.try_emplace({graph.states[from], graph.states[to]}, cost).first->second;
    min_cost = std::min(min_cost, cost);
  };
  for (std::uint32_t to = 0; to < graph.size(); ++to) {
    for (const IncomingEdge& edge : graph.incoming_edges[to]) {
      if (edge.from < graph.size()) {
        record_cost(edge.from, to, edge.cost);
        continue;
      }
      for (const IncomingEdge& auxiliary_edge : graph.auxiliary_edges[edge.from - graph.size()])
        record_cost(auxiliary_edge.from, to, auxiliary_edge.cost + edge.cost);
    }
  }
  return costs;
}

TEST(Passes, PreserveEveryTransitionCost) {
  for (const ModelParameters& parameters : create_parameter_sets({3, 40}, 11)) {
    SCOPED_TRACE(parameters);
    const WeightedModel model = create_weighted_model(create_random_model(parameters), false);
    const Arithmetic arithmetic(model, get_initial_precision(model.scale));
    const TransitionGraph graph = create_transition_graph(model, arithmetic);
    const TransitionCosts expected_costs = compute_transition_costs(graph, arithmetic);
    EXPECT_EQ(compute_transition_costs(reorder_for_locality(graph), arithmetic), expected_costs);
    EXPECT_EQ(compute_transition_costs(sort_states_by_indegree(graph), arithmetic), expected_costs);
    EXPECT_EQ(compute_transition_costs(stripe_states(graph, 16), arithmetic), expected_costs);
    EXPECT_EQ(compute_transition_costs(reverse_state_order(graph), arithmetic), expected_costs);
    EXPECT_EQ(compute_transition_costs(factor_rank_one_blocks(graph, arithmetic), arithmetic),
              expected_costs);
    EXPECT_EQ(compute_transition_costs(factor_high_indegree_states(graph, arithmetic), arithmetic),
              expected_costs);
    EXPECT_EQ(compute_transition_costs(densify_graph(graph, arithmetic), arithmetic),
              expected_costs);
  }
}

TEST(Passes, RemoveOnlyUnreachableStates) {
  Model model = create_random_model({.shape = GraphShape::left_to_right, .state_count = 6});
  model.start = {0, 0, 1, 0, 0, 0};
  const WeightedModel costs = create_weighted_model(model, true);
  const TransitionGraph graph = create_transition_graph(costs, {costs, Precision::float64});
  EXPECT_EQ(remove_unreachable_states(graph, costs).states, (std::vector<State>{2, 3, 4, 5}));
}

}  // namespace
}  // namespace vitgen::test
