#include "generator/ir/weighted_model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <string_view>

#include "generator/ir/quantization.hpp"
#include "vitgen/alphabet.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

/// Converts weights of `model` to costs. Adding 0.0 normalizes the -0.0 of a probability of 1.
std::vector<double> convert_to_costs(const Model& model, std::vector<double> weights) {
  for (double& weight : weights)
    weight = (model.log_probabilities ? -weight * std::numbers::log2e : -std::log2(weight)) + 0.0;
  return weights;
}

/// Returns the weight of the sum of two probabilities. `b` must not be impossible.
double add_weights(const Model& model, double a, double b) {
  return model.log_probabilities ? std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))) : a + b;
}

/// Stable counting sort of `items` by `key_member` into compressed sparse row form: group g is the
/// range [offsets[g], offsets[g + 1]) of `states` and `probabilities`.
template <class Item, class KeyMember, class StateMember>
void group_by_key(const std::vector<Item>& items, std::size_t group_count, KeyMember key_member,
                  StateMember state_member, std::vector<std::uint32_t>& offsets,
                  std::vector<State>& states, std::vector<double>& probabilities) {
  offsets.assign(group_count + 1, 0);
  for (const Item& item : items) ++offsets[item.*key_member + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  states.resize(items.size());
  probabilities.resize(items.size());
  std::vector<std::uint32_t> next_indices = offsets;
  for (const Item& item : items) {
    const std::uint32_t index = next_indices[item.*key_member]++;
    states[index] = item.*state_member;
    probabilities[index] = item.probability;
  }
}

/// Appends the emissions of each ambiguity code: P(code | state) = sum of P(symbol | state) over
/// the code's symbols. `costs.emission_cost` must still contain the weights of `model`.
void append_ambiguity_codes(const Model& model, const Alphabet& alphabet, WeightedModel& costs) {
  for (Symbol code = alphabet.size(); code < alphabet.get_code_count(); ++code) {
    std::vector<double> probability_sums(costs.state_count, model.get_zero_weight());
    for (const Symbol symbol : alphabet.get_members(code)) {
      for (auto i = costs.emission_offsets[symbol]; i < costs.emission_offsets[symbol + 1]; ++i) {
        double& sum = probability_sums[costs.emission_state[i]];
        sum = add_weights(model, sum, costs.emission_cost[i]);
      }
    }
    for (State state = 0; state < costs.state_count; ++state) {
      if (probability_sums[state] == model.get_zero_weight()) continue;
      costs.emission_state.push_back(state);
      costs.emission_cost.push_back(probability_sums[state]);
    }
    costs.emission_offsets.push_back(static_cast<std::uint32_t>(costs.emission_state.size()));
  }
}

}  // namespace

Graph WeightedModel::get_graph() const {
  return {.state_count = state_count,
          .code_count = code_count,
          .scale = scale,
          .emission_bias = emission_bias,
          .edge_offsets = edge_offsets,
          .edge_source = edge_source,
          .edge_cost = edge_cost,
          .end_cost = end_cost,
          .start_cost = start_cost,
          .column_count = column_count,
          .score_column = score_column,
          .emission_offsets = emission_offsets,
          .emission_state = emission_state,
          .emission_cost = emission_cost,
          .distribution = distribution.get_view()};
}

std::vector<double> WeightedModel::compute_min_incoming_costs() const {
  std::vector<double> min_costs(state_count, kInfinity);
  for_each_edge([&](State /*from*/, State to, double cost) {
    min_costs[to] = std::min(min_costs[to], cost);
  });
  return min_costs;
}

WeightedModel create_weighted_model(const Model& model, bool use_float64) {
  WeightedModel costs;
  costs.state_count = static_cast<std::uint32_t>(model.states.size());
  costs.start_cost = convert_to_costs(model, model.start);
  costs.end_cost = convert_to_costs(model, model.end);
  group_by_key(model.edges, costs.state_count, &Model::Edge::to, &Model::Edge::from,
               costs.edge_offsets, costs.edge_source, costs.edge_cost);
  costs.edge_cost = convert_to_costs(model, std::move(costs.edge_cost));

  if (!model.reads_symbols()) {
    costs.distribution = model.distribution;
    costs.column_count = model.distribution.feature_count;
    costs.score_column = model.score_column;
    for (const auto column : costs.score_column)
      costs.column_count = std::max(costs.column_count, column + 1);
    return costs;
  }
  const Alphabet alphabet(model.alphabet);
  costs.symbol_count = alphabet.size();
  costs.code_count = alphabet.get_code_count();
  group_by_key(model.emissions, costs.symbol_count, &Model::Emission::symbol,
               &Model::Emission::state, costs.emission_offsets, costs.emission_state,
               costs.emission_cost);
  append_ambiguity_codes(model, alphabet, costs);
  costs.emission_cost = convert_to_costs(model, std::move(costs.emission_cost));
  if (!use_float64) choose_fixed_point_scale(model, costs);
  return costs;
}

}  // namespace vitgen
