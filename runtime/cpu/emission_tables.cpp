#include "runtime/cpu/emission_tables.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>

#include "runtime/core/density.hpp"
#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

using kernel::Index;

constexpr double kInfiniteCost = std::numeric_limits<double>::infinity();

Index select_form(const Distribution& distribution) {
  if (!is_gaussian(distribution.type)) return kernel::kLinearForm;
  return has_covariance_matrices(distribution) && distribution.feature_count > 1
             ? kernel::kTriangularForm
             : kernel::kDiagonalForm;
}

Index count_inputs(const Distribution& distribution) {
  const bool has_two_inputs = distribution.type == DistributionType::poisson ||
                              distribution.type == DistributionType::bernoulli;
  return distribution.feature_count * (has_two_inputs ? 2 : 1);
}

/// The cost of a Gaussian feature is ((x - mean) * scale)^2 + normalization cost.
double compute_scale(double deviation) { return std::sqrt(std::numbers::log2e / 2) / deviation; }
double compute_normalization_cost(double deviation) {
  return std::log2(deviation * std::sqrt(2 * std::numbers::pi));
}

/// With L the Cholesky factor, y = L^-1 (x - mean) has y[k] = (x[k] - mean[k] - sum over j < k of
/// L[k][j] y[j]) / L[k][k].
void append_triangular_component(EmissionTables& tables, std::size_t component_index) {
  const std::size_t size = tables.distribution.feature_count;
  const std::span<const double> matrix =
      get_covariance_matrix(tables.distribution, component_index);
  const std::vector<double> factor = compute_cholesky_factor(matrix, size);
  VITGEN_ASSERT(!factor.empty());
  for (std::size_t k = 0; k < size; ++k) {
    const double deviation = factor[k * size + k];
    tables.scales.push_back(compute_scale(deviation));
    tables.biases.back() += compute_normalization_cost(deviation);
    for (std::size_t j = 0; j < k; ++j) {
      tables.coefficients.push_back(-factor[k * size + j] / deviation);
      tables.correlations.push_back(matrix[k * size + j] / std::sqrt(matrix[k * size + k]) /
                                    std::sqrt(matrix[j * size + j]));
    }
  }
}

void append_gaussian_component(EmissionTables& tables, std::size_t component_index) {
  const Distribution& distribution = tables.distribution;
  tables.weight_costs.push_back(
      distribution.weights.empty() ? 0 : -std::log2(distribution.weights[component_index]));
  tables.biases.push_back(tables.weight_costs.back());
  for (std::size_t feature = 0; feature < distribution.feature_count; ++feature) {
    const double deviation = std::sqrt(get_variance(distribution, component_index, feature));
    tables.marginal_scales.push_back(compute_scale(deviation));
    tables.marginal_costs.push_back(compute_normalization_cost(deviation));
    if (tables.form == kernel::kTriangularForm) continue;
    tables.scales.push_back(tables.marginal_scales.back());
    tables.biases.back() += tables.marginal_costs.back();
  }
  if (tables.form == kernel::kTriangularForm) append_triangular_component(tables, component_index);
}

double compute_linear_coefficient(double probability) {
  return probability == 0 ? kernel::kImpossibleCoefficient : -std::log2(probability);
}

void append_linear_state(EmissionTables& tables, std::size_t state) {
  const Distribution& distribution = tables.distribution;
  const std::size_t first = state * distribution.feature_count;
  const std::size_t end = first + distribution.feature_count;
  tables.biases.push_back(0);
  for (std::size_t index = first; index < end; ++index)
    tables.coefficients.push_back(compute_linear_coefficient(distribution.means[index]));
  if (distribution.type == DistributionType::multinomial) return;
  for (std::size_t index = first; index < end; ++index) {
    tables.coefficients.push_back(
        distribution.type == DistributionType::poisson
            ? distribution.means[index] * std::numbers::log2e
            : compute_linear_coefficient(get_complement(distribution, index)));
  }
}

/// The floor never applies if some Bernoulli state is above it for every observation.
double compute_floor_cost(const EmissionTables& tables) {
  const double floor_cost = -std::log2(tables.distribution.density_floor);
  if (tables.distribution.type != DistributionType::bernoulli) return floor_cost;
  const std::size_t feature_count = tables.distribution.feature_count;
  for (std::size_t state = 0; state < tables.biases.size(); ++state) {
    const double* const costs = &tables.coefficients[state * tables.input_count];
    double max_cost = 0;
    for (std::size_t k = 0; k < feature_count; ++k)
      max_cost += std::max(costs[k], costs[feature_count + k]);
    if (max_cost < floor_cost) return kInfiniteCost;
  }
  return floor_cost;
}

kernel::Table<double> view_table(std::span<const double> values) {
  return {values.data(), static_cast<Index>(values.size())};
}

}  // namespace

EmissionTables::EmissionTables(const Distribution& parameters)
    : distribution(parameters),
      form(select_form(parameters)),
      input_count(count_inputs(parameters)) {
  const std::size_t component_count = parameters.means.size() / parameters.feature_count;
  for (std::size_t component_index = 0; component_index < component_count; ++component_index) {
    if (form == kernel::kLinearForm) {
      append_linear_state(*this, component_index);
    } else {
      append_gaussian_component(*this, component_index);
    }
  }
  floor_cost = compute_floor_cost(*this);
}

kernel::EmissionPlan EmissionTables::get_plan() const {
  return {.form = form,
          .tile_size = kernel::kEmissionTileSize,
          .component_count = static_cast<Index>(biases.size()),
          .input_count = input_count,
          .coefficient_count = static_cast<Index>(coefficients.size() / biases.size()),
          .biases = view_table(biases),
          .centers = view_table(distribution.means.first(scales.size())),
          .scales = view_table(scales),
          .coefficients = view_table(coefficients)};
}

double estimate_emission_cycles(const Distribution& distribution) {
  if (distribution.empty()) return 0;
  constexpr double kMixtureComponentCycles = 12;
  const double feature_count = distribution.feature_count;
  const double component_cycles =
      1 +
      feature_count *
          (select_form(distribution) == kernel::kTriangularForm ? 1 + feature_count / 3 : 1) +
      (distribution.component_count > 1 ? kMixtureComponentCycles : 0);
  return 2 * feature_count +
         static_cast<double>(distribution.means.size()) / feature_count * component_cycles;
}

}  // namespace vitgen
