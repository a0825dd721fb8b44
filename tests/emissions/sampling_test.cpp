#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "generator/model/feature_sampler.hpp"
#include "runtime/core/density.hpp"
#include "tests/emissions/random_distribution.hpp"
#include "tests/support/error_assertions.hpp"

namespace vitgen::test {
namespace {

constexpr std::size_t kSampleCount = 8000;
constexpr std::uint64_t kTrialCount = 5;

/// Returns E[x[0]] and E[x[0] x[1]] for the first state.
std::pair<double, double> compute_expected_moments(const Distribution& distribution) {
  if (distribution.type == DistributionType::multinomial) {
    const double mean = kTrialCount * distribution.means[0];
    return {mean, mean * (kTrialCount - 1) * distribution.means[1]};
  }
  std::pair<double, double> moments;
  for (std::size_t m = 0; m < distribution.component_count; ++m) {
    const double weight = distribution.weights.empty() ? 1 : distribution.weights[m];
    const double* const means = &distribution.means[m * distribution.feature_count];
    const double covariance =
        has_covariance_matrices(distribution) ? get_covariance_matrix(distribution, m)[1] : 0;
    moments.first += weight * means[0];
    moments.second += weight * (means[0] * means[1] + covariance);
  }
  return moments;
}

void expect_mean(const std::vector<double>& samples, double expected) {
  const double mean = std::reduce(samples.begin(), samples.end()) / kSampleCount;
  const double mean_square =
      std::inner_product(samples.begin(), samples.end(), samples.begin(), 0.0) / kSampleCount;
  EXPECT_NEAR(mean, expected, 5 * std::sqrt((mean_square - mean * mean) / kSampleCount));
}

TEST(FeatureSampler, MatchesTheMomentsOfEveryType) {
  for (DistributionParameters parameters : list_distributions({3})) {
    SCOPED_TRACE(testing::Message() << parameters);
    parameters.offset = -2;
    const Model model = create_distribution_model(parameters, {.state_count = 1, .seed = 3});
    FeatureSampler sampler(model, kSampleCount, 1, kTrialCount);
    std::vector<double> row(3);
    std::vector<double> values;
    std::vector<double> products;
    for (std::size_t step = 0; step < kSampleCount; ++step) {
      sampler.sample_step(row);
      values.push_back(row[0]);
      products.push_back(row[0] * row[1]);
    }
    const auto [mean, product_mean] = compute_expected_moments(model.distribution.get_view());
    expect_mean(values, mean);
    expect_mean(products, product_mean);
  }
}

TEST(FeatureSampler, RejectsAStateWithoutProbabilityMass) {
  Model model =
      create_distribution_model({.type = DistributionType::multinomial}, {.state_count = 2});
  model.distribution.means[1] = 0;
  EXPECT_TRUE(throws_error_containing([&] { FeatureSampler(model, 1, 0); }, "sum to 0"));
}

}  // namespace
}  // namespace vitgen::test
