// Scalar access to the parameters and densities of a Distribution. A component index counts the
// components of all states: it is state * component_count + the index within the mixture.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "vitgen/distribution.hpp"

namespace vitgen {

/// The maximum magnitude of a feature or a mean, and the range of a variance. Within these limits a
/// standardized feature is finite, so no density is NaN.
inline constexpr double kMaxFeatureMagnitude = 1e100;
inline constexpr double kMinVariance = 1e-300;
inline constexpr double kMaxVariance = 1e300;

constexpr bool is_gaussian(DistributionType type) {
  return type == DistributionType::gaussian || type == DistributionType::gaussian_mixture;
}

/// Whether `distribution.covariances` holds D x D matrices.
constexpr bool has_covariance_matrices(const Distribution& distribution) {
  return is_gaussian(distribution.type) && (distribution.covariance_type == CovarianceType::full ||
                                            distribution.covariance_type == CovarianceType::tied);
}

/// Returns the D x D covariance of a component. Requires `has_covariance_matrices`.
std::span<const double> get_covariance_matrix(const Distribution& distribution,
                                              std::size_t component_index);

/// Returns the variance of one feature of a Gaussian component, for any covariance type.
double get_variance(const Distribution& distribution, std::size_t component_index,
                    std::size_t feature);

/// Returns the Bernoulli probability of a 0, where `index` is state * D + feature.
inline double get_complement(const Distribution& distribution, std::size_t index) {
  return distribution.complements.empty() ? 1 - distribution.means[index]
                                          : distribution.complements[index];
}

/// Returns the lower triangular L, row-major, for which L L' is the `size` x `size` `matrix`, or an
/// empty vector if that is not positive definite in float64. Reads only the lower triangle.
std::vector<double> compute_cholesky_factor(std::span<const double> matrix, std::size_t size);

/// Returns ln(count!).
double compute_log_factorial(double count);

/// Returns the natural logarithm of the density of `features`, D values of which NaN is missing.
/// It serves the engines that have no emission kernel.
double compute_log_density(const Distribution& distribution, std::size_t state,
                           std::span<const double> features);

}  // namespace vitgen
