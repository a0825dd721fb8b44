#include "generator/backends/cpu/table_weights.hpp"

#include <algorithm>
#include <cmath>

namespace vitgen {

double count_codes_at_level(const WeightedModel& model, int level) {
  return model.code_count + (level < 2 ? 0 : std::pow(model.code_count, level));
}

TableWeights::TableWeights(const WeightedModel& model, const TransitionGraph& graph,
                           const Arithmetic& arithmetic)
    : model_(model),
      graph_(graph),
      arithmetic_(arithmetic),
      state_to_node_(graph.compute_state_positions(model.state_count, 0)) {}

double TableWeights::get_start_weight(std::uint32_t node) const {
  return arithmetic_.quantize_cost(model_.start_cost[graph_.states[node]]);
}

std::vector<double> TableWeights::compute_emission_weights(Symbol code) const {
  std::vector<double> result(graph_.size(), arithmetic_.get_saturation_cost());
  for (auto i = model_.emission_offsets[code]; i < model_.emission_offsets[code + 1]; ++i) {
    const std::uint32_t node = state_to_node_[model_.emission_state[i]];
    if (node != kNoState)
      result[node] = arithmetic_.quantize_emission_cost(model_.emission_cost[i]);
  }
  return result;
}

std::vector<double> TableWeights::compute_single_step_weights(std::span<const WeightSlot> slots,
                                                              Symbol code) const {
  const std::vector<double> emission_weights = compute_emission_weights(code);
  std::vector<double> result;
  result.reserve(slots.size());
  for (const WeightSlot& slot : slots) {
    result.push_back(slot.to == kNoState
                         ? slot.cost
                         : arithmetic_.add_saturating(slot.cost, emission_weights[slot.to]));
  }
  return result;
}

std::vector<double> TableWeights::gather_product_weights(std::span<const WeightSlot> slots,
                                                         const Matrix& product) const {
  std::vector<double> result;
  result.reserve(slots.size());
  for (const WeightSlot& slot : slots) {
    const bool is_edge = slot.to != kNoState && slot.from < graph_.size();
    result.push_back(is_edge ? product[std::size_t{slot.to} * graph_.size() + slot.from]
                             : arithmetic_.get_saturation_cost());
  }
  return result;
}

TableWeights::Matrix TableWeights::create_identity_matrix() const {
  const std::size_t node_count = graph_.size();
  Matrix result(node_count * node_count, arithmetic_.get_saturation_cost());
  for (std::size_t node = 0; node < node_count; ++node) result[node * node_count + node] = 0;
  return result;
}

TableWeights::Matrix TableWeights::apply_transitions(const Matrix& product) const {
  const std::size_t node_count = graph_.size();
  Matrix result(node_count * node_count, arithmetic_.get_saturation_cost());
  for (std::size_t to = 0; to < node_count; ++to) {
    for (const IncomingEdge& edge : graph_.incoming_edges[to]) {
      if (edge.cost == arithmetic_.get_saturation_cost()) continue;
      for (std::size_t origin = 0; origin < node_count; ++origin) {
        double& best = result[to * node_count + origin];
        best = std::min(best, product[edge.from * node_count + origin] + edge.cost);
      }
    }
  }
  return result;
}

TableWeights::Matrix TableWeights::apply_emissions(Matrix product, Symbol code) const {
  const std::vector<double> emission_weights = compute_emission_weights(code);
  for (std::size_t i = 0; i < product.size(); ++i) {
    product[i] =
        arithmetic_.add_saturating(product[i], emission_weights[i / emission_weights.size()]);
  }
  return product;
}

}  // namespace vitgen
