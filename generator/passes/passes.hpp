// The transformation passes over a TransitionGraph. PassPipeline runs them.
#pragma once

#include "generator/ir/transition_graph.hpp"
#include "generator/ir/weighted_model.hpp"

namespace vitgen {

/// Removes the states that are unreachable from every start state, but keeps at least one state.
/// The order of the remaining states is preserved.
TransitionGraph remove_unreachable_states(TransitionGraph graph, const WeightedModel& model);

/// Reorders the states so that neighbors in a chain or band are adjacent in a row.
TransitionGraph reorder_for_locality(const TransitionGraph& graph);

/// Sorts the states by in-degree, which minimizes the unused lanes in each vector's gathers.
TransitionGraph sort_states_by_indegree(const TransitionGraph& graph);

/// Assigns consecutive states to consecutive vectors (Farrar, Bioinformatics 2007), so that the
/// offset of a near diagonal is a whole number of vectors and needs no shuffle.
TransitionGraph stripe_states(const TransitionGraph& graph, std::uint32_t lane_count);

/// Reverses the state order. A chain then reads only higher indices, so its row can be updated in
/// place.
TransitionGraph reverse_state_order(const TransitionGraph& graph);

/// Reverses every edge, for the backward recurrence. `graph` must have no auxiliary states.
TransitionGraph transpose_graph(const TransitionGraph& graph);

/// Routes edges through an auxiliary state wherever several states have the same sources and costs
/// of the form cost(i, j) = a(i) + b(j). It needs distributivity, and either idempotence (min-plus)
/// or subtraction (sum-product), and it leaves symbolic weights unchanged.
TransitionGraph factor_rank_one_blocks(TransitionGraph graph, const Arithmetic& arithmetic);

/// Adds a dedicated auxiliary state for each state whose in-degree is far above the median. It
/// moves each edge as a whole, so it holds in any semiring.
TransitionGraph factor_high_indegree_states(TransitionGraph graph, const Arithmetic& arithmetic);

/// Adds every missing edge with the saturation cost, as the matrix products of level >= 2 require.
TransitionGraph densify_graph(TransitionGraph graph, const Arithmetic& arithmetic);

}  // namespace vitgen
