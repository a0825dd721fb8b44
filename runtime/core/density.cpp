#include "runtime/core/density.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace vitgen {
namespace {

constexpr double kLogZero = -std::numeric_limits<double>::infinity();

double compute_standard_log_density(double standardized_value, double deviation) {
  return -(standardized_value * standardized_value + std::log(2 * std::numbers::pi)) / 2 -
         std::log(deviation);
}

/// The marginal of a Gaussian is the Gaussian of the observed rows and columns of its covariance.
double compute_correlated_log_density(std::span<const double> means,
                                      std::span<const double> covariance,
                                      std::span<const double> features) {
  std::vector<std::size_t> observed;
  for (std::size_t feature = 0; feature < features.size(); ++feature) {
    if (!std::isnan(features[feature])) observed.push_back(feature);
  }
  const std::size_t size = observed.size();
  std::vector<double> submatrix;
  for (const std::size_t row : observed) {
    for (const std::size_t column : observed)
      submatrix.push_back(covariance[row * features.size() + column]);
  }
  const std::vector<double> factor = compute_cholesky_factor(submatrix, size);
  std::vector<double> standardized(size);
  double log_density = 0;
  for (std::size_t i = 0; i < size; ++i) {
    double residual = features[observed[i]] - means[observed[i]];
    for (std::size_t j = 0; j < i; ++j) residual -= factor.at(i * size + j) * standardized[j];
    const double deviation = factor.at(i * size + i);
    standardized[i] = residual / deviation;
    log_density += compute_standard_log_density(standardized[i], deviation);
  }
  return log_density;
}

double compute_component_log_density(const Distribution& distribution, std::size_t component_index,
                                     std::span<const double> features) {
  const auto means = distribution.means.subspan(component_index * features.size(), features.size());
  if (has_covariance_matrices(distribution)) {
    return compute_correlated_log_density(
        means, get_covariance_matrix(distribution, component_index), features);
  }
  double log_density = 0;
  for (std::size_t feature = 0; feature < features.size(); ++feature) {
    if (std::isnan(features[feature])) continue;
    const double deviation = std::sqrt(get_variance(distribution, component_index, feature));
    log_density +=
        compute_standard_log_density((features[feature] - means[feature]) / deviation, deviation);
  }
  return log_density;
}

double compute_mixture_log_density(const Distribution& distribution, std::size_t state,
                                   std::span<const double> features) {
  double log_sum = kLogZero;
  for (std::size_t i = 0; i < distribution.component_count; ++i) {
    const std::size_t component_index = state * distribution.component_count + i;
    const double log_term = std::log(distribution.weights[component_index]) +
                            compute_component_log_density(distribution, component_index, features);
    if (log_term == kLogZero) continue;
    log_sum = std::max(log_sum, log_term) + std::log1p(std::exp(-std::abs(log_sum - log_term)));
  }
  return log_sum;
}

double compute_discrete_log_density(const Distribution& distribution, std::size_t state,
                                    std::span<const double> features) {
  double log_density = 0;
  double trial_count = 0;
  double observed_mass = 0;
  double total_mass = 0;
  for (std::size_t feature = 0; feature < features.size(); ++feature) {
    const std::size_t index = state * features.size() + feature;
    const double mean = distribution.means[index];
    const double count = features[feature];
    total_mass += mean;
    if (std::isnan(count)) continue;
    if (distribution.type == DistributionType::bernoulli) {
      log_density += std::log(count == 1 ? mean : get_complement(distribution, index));
    } else if (count > 0) {
      log_density += count * std::log(mean) - compute_log_factorial(count);
    }
    trial_count += count;
    observed_mass += mean;
  }
  if (distribution.type == DistributionType::poisson) return log_density - observed_mass;
  if (distribution.type == DistributionType::bernoulli || trial_count == 0 || observed_mass == 0)
    return log_density;
  // Given their total, the observed counts are multinomial with renormalized probabilities.
  return log_density + compute_log_factorial(trial_count) -
         trial_count * std::log(observed_mass / total_mass);
}

double compute_unfloored_log_density(const Distribution& distribution, std::size_t state,
                                     std::span<const double> features) {
  if (distribution.type == DistributionType::gaussian)
    return compute_component_log_density(distribution, state, features);
  return distribution.type == DistributionType::gaussian_mixture
             ? compute_mixture_log_density(distribution, state, features)
             : compute_discrete_log_density(distribution, state, features);
}

}  // namespace

std::span<const double> get_covariance_matrix(const Distribution& distribution,
                                              std::size_t component_index) {
  const std::size_t size = std::size_t{distribution.feature_count} * distribution.feature_count;
  if (distribution.covariances.size() == size) return distribution.covariances;
  const bool is_tied = distribution.covariance_type == CovarianceType::tied;
  return distribution.covariances.subspan(
      component_index / (is_tied ? distribution.component_count : 1) * size, size);
}

double get_variance(const Distribution& distribution, std::size_t component_index,
                    std::size_t feature) {
  const std::size_t feature_count = distribution.feature_count;
  if (has_covariance_matrices(distribution))
    return get_covariance_matrix(distribution, component_index)[feature * (feature_count + 1)];
  return distribution.covariance_type == CovarianceType::spherical
             ? distribution.covariances[component_index]
             : distribution.covariances[component_index * feature_count + feature];
}

std::vector<double> compute_cholesky_factor(std::span<const double> matrix, std::size_t size) {
  // A pivot below this fraction of its diagonal element is indistinguishable from rounding error.
  const double min_pivot_ratio =
      4 * static_cast<double>(size) * std::numeric_limits<double>::epsilon();
  std::vector<double> factor(size * size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double residual = matrix[i * size + j];
      for (std::size_t k = 0; k < j; ++k) residual -= factor[i * size + k] * factor[j * size + k];
      if (j == i && !(residual > min_pivot_ratio * std::abs(matrix[i * size + i]))) return {};
      factor[i * size + j] = j == i ? std::sqrt(residual) : residual / factor[j * size + j];
    }
  }
  return factor;
}

double compute_log_factorial(double count) {
  // std::lgamma writes the global `signgam`, which is a data race between threads.
  int sign = 0;
  return ::lgamma_r(count + 1, &sign);
}

double compute_log_density(const Distribution& distribution, std::size_t state,
                           std::span<const double> features) {
  const double log_density = compute_unfloored_log_density(distribution, state, features);
  if (distribution.density_floor == 0) return log_density;
  const double log_floor = std::log(distribution.density_floor);
  if (log_density >= log_floor) return log_density;
  for (std::size_t other = 0; other < distribution.get_state_count(); ++other) {
    if (compute_unfloored_log_density(distribution, other, features) >= log_floor)
      return log_density;
  }
  return log_floor;
}

}  // namespace vitgen
