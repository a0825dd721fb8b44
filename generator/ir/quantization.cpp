// Each step rounds two weights by up to one fixed-point unit each, and the relative error bound is
// 2e-6. A typical step must therefore cost at least 1e6 units, so the range of 2^30 units covers
// about 1000 steps.
#include "generator/ir/quantization.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace vitgen {
namespace {

constexpr double kMinUnitsPerStep = 1.1e6;
constexpr double kPreferredUnitsPerStep = 1.8e6;
constexpr int kMinScaleExponent = 19;
/// A larger exponent puts the saturation cost below 64 bits, and in most models some states exceed
/// the best state's cost by that much.
constexpr int kMaxScaleExponent = 24;

/// Estimates a low value for the cost, in bits, of one step of the best path on input sampled from
/// the model: the mean over states of emission entropy plus minimum outgoing edge cost, weighted by
/// the state's expected duration.
double estimate_step_cost(const Model& model, const WeightedModel& costs) {
  std::vector<double> max_probability(costs.state_count, 0);
  std::vector<double> expected_duration(costs.state_count, 1);
  for (const Model::Edge& edge : model.edges) {
    const double probability = model.get_probability(edge.probability);
    max_probability[edge.from] = std::max(max_probability[edge.from], probability);
    if (edge.from == edge.to) expected_duration[edge.from] = 1 / std::max(1 - probability, 1e-3);
  }
  std::vector<double> entropy(costs.state_count, 0);
  std::vector<double> probability_mass(costs.state_count, 0);
  std::vector<std::uint32_t> next_indices = costs.emission_offsets;
  for (const Model::Emission& emission : model.emissions) {
    const double probability = model.get_probability(emission.probability);
    entropy[emission.state] += probability * costs.emission_cost[next_indices[emission.symbol]++];
    probability_mass[emission.state] += probability;
  }
  double weighted_sum = 0;
  double total_weight = 0;
  for (State state = 0; state < costs.state_count; ++state) {
    if (max_probability[state] == 0 || probability_mass[state] == 0) continue;
    weighted_sum += expected_duration[state] *
                    (entropy[state] / probability_mass[state] - std::log2(max_probability[state]));
    total_weight += expected_duration[state];
  }
  return total_weight == 0 ? 0 : weighted_sum / total_weight;
}

double find_min_cost(const std::vector<double>& costs) {
  return costs.empty() ? 0 : *std::min_element(costs.begin(), costs.end());
}

}  // namespace

void choose_fixed_point_scale(const Model& model, WeightedModel& costs) {
  // Fixed-point costs are unsigned. Emission probabilities that sum to slightly above 1 are common
  // (from rounding, or in ambiguity codes), so all emission costs get a bias. Other probabilities
  // above 1 are rare, and such models use float64.
  if (std::min({find_min_cost(costs.start_cost), find_min_cost(costs.edge_cost),
                find_min_cost(costs.end_cost)}) < 0)
    return;
  const double step_cost = estimate_step_cost(model, costs);
  const double required_bias = std::max(0.0, -find_min_cost(costs.emission_cost));
  if (step_cost <= 0 || required_bias > 2 * step_cost) return;
  const auto compute_exponent = [step_cost](double units_per_step) {
    return static_cast<int>(std::ceil(std::log2(units_per_step / step_cost)));
  };
  // Near kMaxScaleExponent, range matters more than extra resolution for unusually low-cost input.
  const int exponent =
      std::max(compute_exponent(kMinUnitsPerStep),
               std::min(compute_exponent(kPreferredUnitsPerStep), kMaxScaleExponent - 2));
  if (exponent > kMaxScaleExponent) return;
  costs.scale = std::ldexp(1, std::max(exponent, kMinScaleExponent));
  costs.emission_bias = 2 * std::ceil(required_bias * costs.scale / 2) / costs.scale;
}

}  // namespace vitgen
