#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/forward_backward/extended_float.hpp"
#include "vitgen/contract.hpp"

namespace vitgen {

/// The edges into each state, of the graph or of its transpose.
struct ScalarTransitions {
  ScalarTransitions(const Graph& graph, Recurrence direction);

  struct Edge {
    ExtendedFloat weight;
    State source;
    /// In the Graph.
    std::uint32_t index;
  };
  /// The edges into state j are [offsets[j], offsets[j + 1]).
  std::vector<std::uint32_t> offsets;
  std::vector<Edge> edges;
  /// Unless the graph is sparse, the weights by `target * state_count + source`.
  std::vector<ExtendedFloat> matrix;
};

/// A model's weights as ExtendedFloat.
struct ScalarModel {
  explicit ScalarModel(const Graph& graph);

  ScalarTransitions forward_transitions;
  ScalarTransitions backward_transitions;
  ExtendedRow start;
  ExtendedRow end;
  /// In the order of Graph::emission_cost.
  std::vector<ExtendedFloat> emissions;
};

/// Returns the estimated cycles per step of the scalar forward recurrence, on typical input.
double estimate_scalar_step_cycles(const Graph& graph);

}  // namespace vitgen
