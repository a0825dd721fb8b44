// Seeded models with emission distributions, their inputs, and an oracle for their densities.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <span>
#include <vector>

#include "generator/model/model.hpp"
#include "tests/support/random_model.hpp"

namespace vitgen::test {

struct DistributionParameters {
  DistributionType type = DistributionType::gaussian;
  CovarianceType covariance_type = CovarianceType::diag;
  std::uint32_t feature_count = 1;
  /// The offset of all Gaussian means, and the scale of their spread and standard deviations.
  double offset = 0;
  double scale = 1;
};

std::ostream& operator<<(std::ostream& stream, const DistributionParameters& parameters);

/// Returns every distribution type and covariance type, with each of `feature_counts`.
std::vector<DistributionParameters> list_distributions(
    const std::vector<std::uint32_t>& feature_counts);

/// `graph.has_zeros` also sets some rates, probabilities and mixture weights to 0.
Model create_distribution_model(const DistributionParameters& parameters, ModelParameters graph);

/// Samples `length` rows of features from random states, and sets each to NaN with
/// `missing_probability`.
std::vector<double> sample_features(const Model& model, std::size_t length, std::uint64_t seed,
                                    double missing_probability = 0);

/// Returns the log-density of each step and state. It works in long double by Gaussian elimination,
/// and shares no code with the runtime.
std::vector<double> compute_expected_log_densities(const Model& model,
                                                   std::span<const double> features);

/// Returns the model that reads those log-densities as per-step scores.
Model convert_to_score_model(Model model);

}  // namespace vitgen::test
