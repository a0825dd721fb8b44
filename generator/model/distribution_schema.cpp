#include "generator/model/distribution_schema.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "generator/model/limits.hpp"
#include "runtime/core/density.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

/// The maximum asymmetry of a covariance, as a correlation. It admits rounding to float32.
constexpr double kSymmetryTolerance = 1e-5;

struct ValueRange {
  double min;
  double max;
};

ValueRange get_value_range(const EmissionDistribution& distribution, const ParameterArray& array) {
  if (array.values == &EmissionDistribution::covariances) return {-kMaxVariance, kMaxVariance};
  if (distribution.type == DistributionType::bernoulli) return {0, 1};
  return {array.key == "means" ? -kMaxFeatureMagnitude : 0, kMaxFeatureMagnitude};
}

void check_array(const EmissionDistribution& distribution, const ParameterArray& array,
                 std::span<const std::string> state_names) {
  const std::vector<double>& values = distribution.*array.values;
  if (values.empty() && array.is_optional) return;
  if (values.size() !=
      std::accumulate(array.shape.begin(), array.shape.end(), std::size_t{1}, std::multiplies())) {
    throw Error(fmt::format("'{}' has {} values; expected {}", array.key, values.size(),
                            format_shape(array.shape)));
  }
  const ValueRange range = get_value_range(distribution, array);
  const auto invalid_value = std::ranges::find_if_not(
      values, [&](double value) { return value >= range.min && value <= range.max; });
  if (invalid_value == values.end()) return;
  const std::size_t row = (invalid_value - values.begin()) / (values.size() / array.shape[0]);
  throw Error(fmt::format("'{}'{}: expected a number from {} to {}, but found {}", array.key,
                          array.is_per_state ? " of state " + quote_text(state_names[row]) : "",
                          range.min, range.max, format_number(*invalid_value)));
}

/// Returns the reason why a component's covariance is invalid, or an empty string.
std::string diagnose_covariance(const Distribution& distribution, std::size_t component_index) {
  const std::size_t size = distribution.feature_count;
  for (std::size_t feature = 0; feature < size; ++feature) {
    const double variance = get_variance(distribution, component_index, feature);
    if (variance >= kMinVariance) continue;
    return fmt::format(
        "is not positive definite: the variance of feature {} is {}; "
        "expected at least {}",
        feature, format_number(variance), kMinVariance);
  }
  if (!has_covariance_matrices(distribution)) return "";
  const std::span<const double> matrix = get_covariance_matrix(distribution, component_index);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double scale = std::sqrt(matrix[i * size + i]) * std::sqrt(matrix[j * size + j]);
      if (std::abs(matrix[i * size + j] - matrix[j * size + i]) <= kSymmetryTolerance * scale)
        continue;
      return fmt::format(
          "is not symmetric positive definite: element [{0}][{1}] is {2}, "
          "but [{1}][{0}] is {3}",
          i, j, matrix[i * size + j], matrix[j * size + i]);
    }
  }
  if (!compute_cholesky_factor(matrix, size).empty()) return "";
  return "is not positive definite; remove linearly dependent features, or increase the diagonal";
}

void check_covariances(const Distribution& distribution, std::span<const std::string> state_names) {
  const std::size_t component_count = distribution.component_count;
  const bool is_tied = distribution.covariance_type == CovarianceType::tied;
  const bool is_shared =
      is_tied && distribution.covariances.size() == get_covariance_matrix(distribution, 0).size();
  for (std::size_t state = 0; state < (is_shared ? 1 : state_names.size()); ++state) {
    for (std::size_t i = 0; i < (is_tied ? 1 : component_count); ++i) {
      const std::string reason = diagnose_covariance(distribution, state * component_count + i);
      if (reason.empty()) continue;
      throw Error(fmt::format("the covariance of state {}{} {}", quote_text(state_names[state]),
                              is_shared                         ? ", which is tied to all states,"
                              : is_tied || component_count == 1 ? ""
                                                                : fmt::format(", component {},", i),
                              reason));
    }
  }
}

ParameterArray describe_covariances(const EmissionDistribution& distribution,
                                    std::vector<std::size_t> shape) {
  const std::size_t feature_count = distribution.feature_count;
  const CovarianceType type = distribution.covariance_type;
  const bool is_per_state = type != CovarianceType::tied ||
                            (distribution.type == DistributionType::gaussian_mixture &&
                             distribution.covariances.size() != feature_count * feature_count);
  if (type == CovarianceType::tied) shape.resize(is_per_state ? 1 : 0);
  if (type != CovarianceType::spherical) shape.push_back(feature_count);
  if (type == CovarianceType::full || type == CovarianceType::tied) shape.push_back(feature_count);
  return {"covariances", &EmissionDistribution::covariances, std::move(shape), is_per_state};
}

}  // namespace

std::string_view get_means_key(DistributionType type) {
  return is_gaussian(type)                   ? "means"
         : type == DistributionType::poisson ? "rates"
                                             : "probabilities";
}

std::vector<ParameterArray> list_parameter_arrays(const EmissionDistribution& distribution,
                                                  std::size_t state_count) {
  std::vector<ParameterArray> arrays;
  std::vector<std::size_t> component_shape{state_count};
  if (distribution.type == DistributionType::gaussian_mixture) {
    component_shape.push_back(distribution.component_count);
    arrays.push_back({"weights", &EmissionDistribution::weights, component_shape});
  }
  std::vector<std::size_t> shape = component_shape;
  shape.push_back(distribution.feature_count);
  arrays.push_back({get_means_key(distribution.type), &EmissionDistribution::means, shape});
  if (is_gaussian(distribution.type))
    arrays.push_back(describe_covariances(distribution, component_shape));
  if (distribution.type == DistributionType::bernoulli) {
    arrays.push_back({.key = "complement_probabilities",
                      .values = &EmissionDistribution::complements,
                      .shape = shape,
                      .is_optional = true});
  }
  return arrays;
}

std::string format_shape(std::span<const std::size_t> shape) {
  std::string text;
  for (const std::size_t size : shape) text += (text.empty() ? "" : " x ") + std::to_string(size);
  return text.empty() ? "1" : text;
}

void validate_distribution(const EmissionDistribution& distribution,
                           std::span<const std::string> state_names) {
  if (distribution.feature_count == 0) throw Error("'emission_distribution' has no features");
  if (distribution.component_count == 0) throw Error("'emission_distribution' has no components");
  const Distribution view = distribution.get_view();
  const SizeLimit& feature_limit =
      has_covariance_matrices(view) ? kCorrelatedFeatureLimit : kFeatureLimit;
  if (distribution.feature_count > feature_limit.max_count)
    throw Error(feature_limit.format_exceeded_message());
  // A tied covariance has one factor per component in the kernel's tables.
  if (distribution.means.size() * (has_covariance_matrices(view) ? view.feature_count : 1) >
      kParameterLimit.max_count)
    throw Error(kParameterLimit.format_exceeded_message());
  for (const ParameterArray& array : list_parameter_arrays(distribution, state_names.size()))
    check_array(distribution, array, state_names);
  if (is_gaussian(distribution.type)) check_covariances(view, state_names);
  if (!(distribution.density_floor >= 0 && distribution.density_floor <= 1)) {
    throw Error("'density_floor': expected a number from 0 to 1, but found " +
                format_number(distribution.density_floor));
  }
}

}  // namespace vitgen
