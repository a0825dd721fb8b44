#pragma once

#include <cstdint>
#include <vector>

#include "generator/ir/weighted_model.hpp"
#include "vitgen/contract.hpp"

namespace vitgen {

enum class Semiring : std::uint8_t {
  min_plus,
  sum_product,
  /// Sum-product with weights that are bound later. The cost of the model's edge k is the symbol
  /// k + 1, and passes may only move such a cost or add edges of cost 0.
  symbolic_sum_product,
};

/// Converts costs in bits to the weight units of one Precision. Weights are stored as doubles,
/// which represent the integer fixed-point weights exactly.
class Arithmetic {
 public:
  Arithmetic(const WeightedModel& model, Precision precision,
             Semiring semiring = Semiring::min_plus);

  [[nodiscard]] bool is_sum_product() const { return semiring_ != Semiring::min_plus; }
  [[nodiscard]] bool is_symbolic() const { return semiring_ == Semiring::symbolic_sum_product; }
  [[nodiscard]] bool is_fixed_point() const { return scale_ != 0; }
  /// Returns the weight of an event of probability 0.
  [[nodiscard]] double get_saturation_cost() const { return saturation_cost_; }
  [[nodiscard]] double quantize_cost(double bits) const;
  [[nodiscard]] double quantize_emission_cost(double bits) const {
    return quantize_cost(bits + emission_bias_);
  }
  [[nodiscard]] double add_saturating(double a, double b) const {
    return a + b < saturation_cost_ ? a + b : saturation_cost_;
  }

 private:
  Semiring semiring_;
  double scale_;
  double emission_bias_;
  double saturation_cost_;
};

struct IncomingEdge {
  std::uint32_t from = 0;
  double cost = 0;
};

/// The intermediate representation of the transition matrix. Nodes [0, size()) are the model's
/// states in some order; the remaining nodes are non-emitting auxiliary states. Every pass
/// preserves, for all states i and j and auxiliary states h, the one-step weight
///   weight(i, j) (+) (+) over h of (weight(i, h) (x) weight(h, j))
/// in the semiring of its Arithmetic. Weights are stored as costs in every semiring.
struct TransitionGraph {
  /// The model state of each non-auxiliary node.
  std::vector<State> states;
  /// The incoming edges of each non-auxiliary node, in ascending order of source.
  std::vector<std::vector<IncomingEdge>> incoming_edges;
  /// The incoming edges of each auxiliary state. Their sources are non-auxiliary nodes. In
  /// min-plus, the minimum cost in each list is 0.
  std::vector<std::vector<IncomingEdge>> auxiliary_edges;

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(states.size()); }
  /// Returns the number of edges, including those into auxiliary states.
  [[nodiscard]] std::size_t count_edges() const;
  /// Returns, for each of the model's `state_count` states, its node index plus `offset`, or
  /// kNoState if the graph omits the state.
  [[nodiscard]] std::vector<std::uint32_t> compute_state_positions(std::uint32_t state_count,
                                                                   std::uint32_t offset) const;
};

TransitionGraph create_transition_graph(const WeightedModel& model, const Arithmetic& arithmetic);

/// Returns the subgraph of the nodes listed in `order`, renumbered in that order. `graph` must have
/// no auxiliary states.
TransitionGraph permute_states(const TransitionGraph& graph,
                               const std::vector<std::uint32_t>& order);

}  // namespace vitgen
