// Computes the values of a plan's tables (B, P, PB and PT) at each level, independently of layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "generator/ir/transition_graph.hpp"
#include "generator/ir/weighted_model.hpp"

namespace vitgen {

/// One element of T. For padding, `to` is kNoState and `cost` is the saturation cost.
struct WeightSlot {
  std::uint32_t from = kNoState;
  std::uint32_t to = kNoState;
  double cost = 0;
};

/// Returns the number of codes in PT at `level`: the alphabet's K codes and, for `level` >= 2,
/// K^level more, one for each sequence of `level` codes with the first as the most significant
/// digit. The result is a double because it can overflow any integer type.
double count_codes_at_level(const WeightedModel& model, int level);

/// Computes the weights of each code for the nodes of one graph. The constructor's arguments must
/// outlive it.
class TableWeights {
 public:
  TableWeights(const WeightedModel& model, const TransitionGraph& graph,
               const Arithmetic& arithmetic);

  [[nodiscard]] double get_start_weight(std::uint32_t node) const;
  /// Returns P(code), indexed by node.
  [[nodiscard]] std::vector<double> compute_emission_weights(Symbol code) const;

  /// Calls `callback(code, values)` for every code of `level`, where `values[i]` is the element of
  /// PT(code) at `slots[i]`. For `level` >= 2, the graph must have no auxiliary states.
  template <class Callback>
  void for_each_product(std::span<const WeightSlot> slots, int level, Callback callback) const {
    for (Symbol code = 0; code < model_.code_count; ++code)
      callback(code, compute_single_step_weights(slots, code));
    if (level < 2) return;
    std::size_t code = model_.code_count;
    enumerate_products(create_identity_matrix(), level, [&](const Matrix& product) {
      callback(code++, gather_product_weights(slots, product));
    });
  }

 private:
  /// A square matrix indexed by [target * size + source].
  using Matrix = std::vector<double>;

  template <class Callback>
  void enumerate_products(const Matrix& product, int remaining_symbol_count,
                          const Callback& callback) const {
    if (remaining_symbol_count == 0) return callback(product);
    const Matrix transitioned = apply_transitions(product);
    for (Symbol code = 0; code < model_.code_count; ++code)
      enumerate_products(apply_emissions(transitioned, code), remaining_symbol_count - 1, callback);
  }
  [[nodiscard]] std::vector<double> compute_single_step_weights(std::span<const WeightSlot> slots,
                                                                Symbol code) const;
  [[nodiscard]] std::vector<double> gather_product_weights(std::span<const WeightSlot> slots,
                                                           const Matrix& product) const;
  [[nodiscard]] Matrix create_identity_matrix() const;
  [[nodiscard]] Matrix apply_transitions(const Matrix& product) const;
  [[nodiscard]] Matrix apply_emissions(Matrix product, Symbol code) const;

  const WeightedModel& model_;
  const TransitionGraph& graph_;
  const Arithmetic& arithmetic_;
  std::vector<std::uint32_t> state_to_node_;
};

}  // namespace vitgen
