#include "generator/passes/pass_pipeline.hpp"

#include <utility>

#include "generator/passes/passes.hpp"
#include "runtime/support/assert.hpp"
#include "runtime/support/cancellation_scope.hpp"

namespace vitgen {

PassPipeline::PassPipeline(const WeightedModel& model, const Arithmetic& arithmetic,
                           PassObserver observer)
    : arithmetic_(arithmetic), observer_(std::move(observer)) {
  TransitionGraph graph = create_transition_graph(model, arithmetic);
  if (observer_) observer_("create_transition_graph", graph);
  CancellationScope::poll_cancellation();
  // Must precede reordering: unreachable states hide diagonals and force saturation at every step.
  // Symbolic weights may be bound to other start states.
  reachable_graph_ = arithmetic.is_symbolic() ? std::move(graph)
                                              : remove_unreachable_states(std::move(graph), model);
  if (observer_) observer_("remove_unreachable_states", reachable_graph_);
  CancellationScope::poll_cancellation();
}

TransitionGraph PassPipeline::run_passes(const PassOptions& options) {
  VITGEN_ASSERT(options.stripe_count > 0);
  VITGEN_ASSERT(!options.densifies || options.factoring == Factoring::none);
  TransitionGraph graph;
  const auto observe_pass = [&](std::string_view pass_name, TransitionGraph result) {
    if (observer_) observer_(pass_name, result);
    CancellationScope::poll_cancellation();
    return result;
  };

  switch (options.state_order) {
    case StateOrder::original:
      graph = reachable_graph_;
      break;
    case StateOrder::locality:
      if (!locality_graph_) locality_graph_ = reorder_for_locality(reachable_graph_);
      graph = observe_pass("reorder_for_locality", *locality_graph_);
      break;
    case StateOrder::indegree:
      graph = observe_pass("sort_states_by_indegree", sort_states_by_indegree(reachable_graph_));
      break;
  }
  if (options.chain_order == ChainOrder::reversed)
    graph = observe_pass("reverse_state_order", reverse_state_order(graph));
  if (options.chain_order == ChainOrder::striped)
    graph = observe_pass("stripe_states", stripe_states(graph, options.stripe_count));
  // Must follow every permutation, so that both directions have the same state order.
  if (options.transposes) graph = observe_pass("transpose_graph", transpose_graph(graph));
  if (options.densifies)
    graph = observe_pass("densify_graph", densify_graph(std::move(graph), arithmetic_));
  // Must follow every permutation, as permute_states requires a graph without auxiliary states.
  if (options.factoring != Factoring::none)
    graph = observe_pass("factor_rank_one_blocks",
                         factor_rank_one_blocks(std::move(graph), arithmetic_));
  if (options.factoring == Factoring::rank_one_and_high_indegree)
    graph = observe_pass("factor_high_indegree_states",
                         factor_high_indegree_states(std::move(graph), arithmetic_));
  return graph;
}

}  // namespace vitgen
