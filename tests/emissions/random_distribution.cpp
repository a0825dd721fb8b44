#include "tests/emissions/random_distribution.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <ostream>

#include "generator/model/distribution_schema.hpp"
#include "generator/model/feature_sampler.hpp"
#include "generator/model/validation.hpp"
#include "tests/support/random.hpp"

namespace vitgen::test {
namespace {

using Real = long double;
using Type = DistributionType;

/// Appends scale^2 (A A' + I / 2) for a random A.
void append_covariance_matrix(std::size_t size, double scale, Random& random,
                              std::vector<double>& values) {
  std::vector<double> factor(size * size);
  for (double& value : factor) value = random.sample_unit_interval() - 0.4;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      values.push_back(scale * scale *
                       std::inner_product(&factor[i * size], &factor[i * size] + size,
                                          &factor[j * size], i == j ? 0.5 : 0.0));
    }
  }
}

void append_covariances(const DistributionParameters& parameters, std::size_t state_count,
                        Random& random, EmissionDistribution& result) {
  const std::size_t size = parameters.feature_count;
  const CovarianceType type = parameters.covariance_type;
  const std::size_t count = type != CovarianceType::tied ? state_count * result.component_count
                            : result.component_count > 1 ? state_count
                                                         : 1;
  for (std::size_t index = 0; index < count; ++index) {
    const bool is_matrix = type == CovarianceType::full || type == CovarianceType::tied;
    for (std::size_t i = 0; i < (type == CovarianceType::diag ? size : 1); ++i)
      append_covariance_matrix(is_matrix ? size : 1, parameters.scale, random, result.covariances);
  }
}

std::vector<Real> get_dense_covariance(const EmissionDistribution& distribution, std::size_t state,
                                       std::size_t component) {
  const std::size_t size = distribution.feature_count;
  const std::size_t index = state * distribution.component_count + component;
  const CovarianceType type = distribution.covariance_type;
  if (type == CovarianceType::full || type == CovarianceType::tied) {
    const std::size_t offset = (type == CovarianceType::full ? index : state) * size * size;
    const double* const first = &distribution.covariances[offset % distribution.covariances.size()];
    return {first, first + size * size};
  }
  std::vector<Real> matrix(size * size);
  for (std::size_t k = 0; k < size; ++k)
    matrix[k * size + k] =
        distribution.covariances[type == CovarianceType::diag ? index * size + k : index];
  return matrix;
}

/// Applies the chain rule: after each observed feature, conditions the later ones on it.
Real compute_gaussian_log_density(std::vector<Real> matrix, const double* means,
                                  std::span<const double> row) {
  const std::size_t size = row.size();
  std::vector<Real> residuals(size);
  for (std::size_t k = 0; k < size; ++k) residuals[k] = Real{row[k]} - means[k];
  Real sum = 0;
  for (std::size_t k = 0; k < size; ++k) {
    if (std::isnan(row[k])) continue;
    const Real variance = matrix[k * size + k];
    sum -= (residuals[k] * residuals[k] / variance +
            std::log(2 * std::numbers::pi_v<Real> * variance)) /
           2;
    for (std::size_t i = k + 1; i < size; ++i) {
      const Real slope = matrix[i * size + k] / variance;
      if (slope == 0) continue;
      residuals[i] -= slope * residuals[k];
      for (std::size_t j = k + 1; j < size; ++j)
        matrix[i * size + j] -= slope * matrix[k * size + j];
    }
  }
  return sum;
}

Real compute_mixture_log_density(const EmissionDistribution& distribution, std::size_t state,
                                 std::span<const double> row) {
  std::vector<Real> terms;
  for (std::size_t component = 0; component < distribution.component_count; ++component) {
    const std::size_t index = state * distribution.component_count + component;
    terms.push_back(
        (distribution.weights.empty() ? 0 : std::log(Real{distribution.weights[index]})) +
        compute_gaussian_log_density(get_dense_covariance(distribution, state, component),
                                     &distribution.means[index * row.size()], row));
  }
  const Real max_term = std::ranges::max(terms);
  Real sum = 0;
  for (const Real term : terms) sum += std::exp(term - max_term);
  return max_term + std::log(sum);
}

Real compute_discrete_log_density(Type type, const double* means, std::span<const double> row) {
  Real mass = 0;
  for (std::size_t k = 0; k < row.size(); ++k) mass += std::isnan(row[k]) ? 0 : means[k];
  Real sum = 0;
  Real total = 0;
  for (std::size_t k = 0; k < row.size(); ++k) {
    const Real count = row[k];
    const Real mean = type == Type::multinomial && mass > 0 ? means[k] / mass : means[k];
    if (std::isnan(count)) continue;
    total += count;
    if (type == Type::bernoulli) {
      sum += std::log(count == 1 ? mean : 1 - mean);
    } else if (count > 0) {
      sum += count * std::log(mean) - std::lgamma(count + 1);
    }
  }
  return sum + (type == Type::poisson       ? -mass
                : type == Type::multinomial ? std::lgamma(total + 1)
                                            : 0);
}

void normalize_rows(std::vector<double>& values, std::size_t row_size) {
  for (std::size_t first = 0; first < values.size(); first += row_size) {
    const std::span row = std::span(values).subspan(first, row_size);
    row.front() += 0.1;
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& value : row) value /= sum;
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const DistributionParameters& parameters) {
  return stream << get_name(parameters.type) << ' ' << get_name(parameters.covariance_type) << ", "
                << parameters.feature_count << " features, offset " << parameters.offset;
}

std::vector<DistributionParameters> list_distributions(
    const std::vector<std::uint32_t>& feature_counts) {
  std::vector<DistributionParameters> result;
  for (const std::uint32_t feature_count : feature_counts) {
    for (const Type type : {Type::gaussian, Type::gaussian_mixture}) {
      for (std::size_t index = 0; index < kCovarianceTypeNames.size(); ++index)
        result.push_back({type, static_cast<CovarianceType>(index), feature_count});
    }
    for (const Type type : {Type::poisson, Type::bernoulli, Type::multinomial})
      result.push_back({.type = type, .feature_count = feature_count});
  }
  return result;
}

Model create_distribution_model(const DistributionParameters& parameters, ModelParameters graph) {
  graph.symbol_count = graph.column_count = 0;
  Model model = create_random_model(graph);
  model.score_column.clear();
  Random random(graph.seed);
  const auto sample_weight = [&] {
    return graph.has_zeros && random.sample_bernoulli(0.1) ? 0 : random.sample_unit_interval();
  };
  const Type type = parameters.type;
  EmissionDistribution& result = model.distribution;
  result = {type, parameters.covariance_type, type == Type::gaussian_mixture ? 3U : 1U,
            parameters.feature_count};
  const std::size_t component_count = model.start.size() * result.component_count;
  const bool is_gaussian = type == Type::gaussian || type == Type::gaussian_mixture;
  result.means.resize(component_count * result.feature_count);
  for (double& mean : result.means) {
    mean = is_gaussian ? parameters.offset + 4 * parameters.scale * random.sample_unit_interval()
           : type == Type::poisson ? 400 * std::pow(sample_weight(), 4)
                                   : sample_weight();
  }
  if (is_gaussian) append_covariances(parameters, model.start.size(), random, result);
  if (type == Type::multinomial) normalize_rows(result.means, result.feature_count);
  if (type == Type::gaussian_mixture) {
    result.weights.resize(component_count);
    std::ranges::generate(result.weights, sample_weight);
    normalize_rows(result.weights, result.component_count);
  }
  return validate_model(model);
}

std::vector<double> sample_features(const Model& model, std::size_t length, std::uint64_t seed,
                                    double missing_probability) {
  Model independent_model = model;
  std::ranges::fill(independent_model.start, 1);
  std::ranges::fill(independent_model.end, 1);
  const std::size_t feature_count = model.distribution.feature_count;
  FeatureSampler sampler(independent_model, 1, seed, seed % 2 == 0 ? 7 : 700);
  Random random(seed);
  std::vector<double> features(length * feature_count);
  for (std::size_t step = 0; step < length; ++step)
    sampler.sample_step(std::span(features).subspan(step * feature_count, feature_count));
  for (double& feature : features) {
    if (random.sample_bernoulli(missing_probability))
      feature = std::numeric_limits<double>::quiet_NaN();
  }
  return features;
}

std::vector<double> compute_expected_log_densities(const Model& model,
                                                   std::span<const double> features) {
  const EmissionDistribution& distribution = model.distribution;
  const std::size_t size = distribution.feature_count;
  std::vector<double> result;
  for (; !features.empty(); features = features.subspan(size)) {
    for (std::size_t state = 0; state < model.start.size(); ++state) {
      result.push_back(static_cast<double>(
          distribution.covariances.empty()
              ? compute_discrete_log_density(distribution.type, &distribution.means[state * size],
                                             features.first(size))
              : compute_mixture_log_density(distribution, state, features.first(size))));
    }
  }
  return result;
}

Model convert_to_score_model(Model model) {
  model.distribution = {};
  model.features = {};
  return validate_model(model);
}

}  // namespace vitgen::test
