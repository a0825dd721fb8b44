#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "generator/model/model.hpp"
#include "vitgen/contract.hpp"

namespace vitgen {

/// An HMM in the min-plus semiring: every weight is the cost -log2(p) in bits, and the emissions
/// cover every code of the alphabet. It owns the arrays that Graph views; Graph documents them.
struct WeightedModel {
  std::uint32_t state_count = 0;
  std::uint32_t code_count = 0;
  /// Codes below `symbol_count` are single symbols; the others are ambiguity codes (symbol sets).
  std::uint32_t symbol_count = 0;
  double scale = 0;
  double emission_bias = 0;
  std::vector<double> start_cost;
  std::vector<double> end_cost;
  std::vector<std::uint32_t> edge_offsets;
  std::vector<State> edge_source;
  std::vector<double> edge_cost;
  std::uint32_t column_count = 0;
  std::vector<std::uint32_t> score_column;
  std::vector<std::uint32_t> emission_offsets;
  std::vector<State> emission_state;
  std::vector<double> emission_cost;
  EmissionDistribution distribution;

  /// Returns a non-owning view of this object.
  [[nodiscard]] Graph get_graph() const;

  /// Returns the minimum incoming edge cost of each state, or infinity if it has no incoming edge.
  [[nodiscard]] std::vector<double> compute_min_incoming_costs() const;

  /// Calls `visitor(from, to, cost)` for each edge, in ascending order of `to`.
  template <class Visitor>
  void for_each_edge(Visitor visitor) const {
    for (State to = 0; to < state_count; ++to) {
      for (auto edge = edge_offsets[to]; edge < edge_offsets[to + 1]; ++edge)
        visitor(edge_source[edge], to, edge_cost[edge]);
    }
  }
};

/// Returns a tuple of references to every member of a WeightedModel, for hashing and serialization.
auto tie_members(auto& model) {
  auto& [state_count, code_count, symbol_count, scale, emission_bias, start_cost, end_cost,
         edge_offsets, edge_source, edge_cost, column_count, score_column, emission_offsets,
         emission_state, emission_cost, distribution] = model;
  auto& [type, covariance_type, component_count, feature_count, weights, means, covariances,
         complements, density_floor] = distribution;
  return std::tie(state_count, code_count, symbol_count, scale, emission_bias, start_cost, end_cost,
                  edge_offsets, edge_source, edge_cost, column_count, score_column,
                  emission_offsets, emission_state, emission_cost, type, covariance_type,
                  component_count, feature_count, weights, means, covariances, complements,
                  density_floor);
}

/// Converts the probabilities of `model` to costs. The result's `scale` is 0 if `use_float64` is
/// set or if the model is unsuitable for fixed-point arithmetic.
WeightedModel create_weighted_model(const Model& model, bool use_float64);

}  // namespace vitgen
