// The densities of the emission stage and of the scalar engines, against the oracle.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include "runtime/core/density.hpp"
#include "runtime/cpu/emission_stage.hpp"
#include "runtime/support/aligned_memory.hpp"
#include "tests/emissions/random_distribution.hpp"

namespace vitgen::test {
namespace {

using Values = std::vector<double>;

Values compute_stage_log_densities(const Model& model, Isa isa, std::span<const double> features) {
  const std::size_t step_count = features.size() / model.distribution.feature_count;
  std::vector<std::uint32_t> positions(model.states.size());
  std::ranges::iota(positions, 0U);
  Values values(step_count * positions.size());
  EmissionStage(model.distribution.get_view(), isa)
      .compute_sequence_rows(features.data(), step_count, positions, positions.size(),
                             values.data());
  for (double& value : values) value *= -std::numbers::ln2;
  return values;
}

Values compute_scalar_log_densities(const Model& model, std::span<const double> features) {
  const std::size_t size = model.distribution.feature_count;
  Values values;
  for (; !features.empty(); features = features.subspan(size)) {
    for (std::size_t state = 0; state < model.states.size(); ++state)
      values.push_back(
          compute_log_density(model.distribution.get_view(), state, features.first(size)));
  }
  return values;
}

void expect_near(const Values& actual, const Values& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t index = 0; index < actual.size(); ++index) {
    if (std::isinf(expected[index])) {
      ASSERT_EQ(actual[index], expected[index]) << index;
    } else {
      ASSERT_NEAR(actual[index], expected[index], 1e-13 * std::abs(expected[index]) + 1e-11)
          << index;
    }
  }
}

void expect_densities(const Model& model, const Values& features, const Values& expected) {
  expect_near(compute_scalar_log_densities(model, features), expected);
  for (const Isa isa : get_supported_isas()) {
    SCOPED_TRACE(get_name(isa));
    expect_near(compute_stage_log_densities(model, isa, features), expected);
  }
}

TEST(EmissionStage, MatchesTheOracleForEveryTypeWithAndWithoutMissingFeatures) {
  std::uint64_t seed = 0;
  for (const DistributionParameters& parameters : list_distributions({1, 2, 5, 13})) {
    const Model model = create_distribution_model(
        parameters, {.state_count = 3, .seed = ++seed, .has_zeros = seed % 3 == 0});
    for (const std::size_t length : {1, 3, 13, 17, 150}) {
      SCOPED_TRACE(testing::Message() << parameters << ", length " << length);
      const Values features = sample_features(model, length, seed, length % 2 == 0 ? 0.2 : 0);
      expect_densities(model, features, compute_expected_log_densities(model, features));
    }
  }
}

TEST(EmissionStage, IsAccurateForLargeMeansAndOutliers) {
  for (DistributionParameters parameters : list_distributions({1, 4})) {
    if (!is_gaussian(parameters.type)) continue;
    parameters.offset = 1e6;
    parameters.scale = 0.1;
    SCOPED_TRACE(testing::Message() << parameters);
    Model model = create_distribution_model(parameters, {.state_count = 3});
    model.distribution.means.back() = 0;  // No common offset is close to every mean.
    Values features = sample_features(model, 40, 1, 0.1);
    features[8] = 1e6 + 1e4 * parameters.scale;
    features[21] = -1e100;
    expect_densities(model, features, compute_expected_log_densities(model, features));
  }
}

TEST(EmissionStage, MissingFeaturesDoNotChangeOtherSteps) {
  for (const DistributionParameters& parameters : list_distributions({3})) {
    const Model model = create_distribution_model(parameters, {.state_count = 2});
    Values features = sample_features(model, 8, 1);
    const Isa isa = get_supported_isas().front();
    Values expected = compute_stage_log_densities(model, isa, features);
    std::fill_n(features.begin(), 3, std::numeric_limits<double>::quiet_NaN());
    const Values actual = compute_stage_log_densities(model, isa, features);
    EXPECT_NEAR(actual[0], 0, 1e-14) << parameters;
    std::copy_n(actual.begin(), 2, expected.begin());
    EXPECT_EQ(actual, expected) << parameters;
  }
}

TEST(EmissionStage, UsesComplementsAndTheDensityFloor) {
  Model model = create_distribution_model({.type = DistributionType::bernoulli, .feature_count = 2},
                                          {.state_count = 2});
  model.distribution.means = {1, 0, 1, 1e-200};
  model.distribution.complements = {1e-30, 1, 1e-200, 1};
  model.distribution.density_floor = 1e-300;
  const double log_zero = -std::numeric_limits<double>::infinity();
  expect_densities(model, {0, 0, 1, 1, 0, 1},
                   {std::log(1e-30), std::log(1e-200), log_zero, std::log(1e-200), std::log(1e-300),
                    std::log(1e-300)});
}

TEST(EmissionStage, ComponentCostsGiveResponsibilities) {
  const Model model = create_distribution_model(
      {.type = DistributionType::gaussian_mixture, .feature_count = 2}, {.state_count = 2});
  constexpr std::size_t kStepCount = 300;
  const Values features = sample_features(model, kStepCount, 1, 0.1);
  const EmissionStage stage(model.distribution.get_view(), get_supported_isas().front());
  const std::size_t lane_count = stage.get_lane_count();
  const std::vector<const double*> lane_features(lane_count, features.data());
  AlignedVector<double> state_costs(kStepCount * 2 * lane_count);
  AlignedVector<double> component_costs(3 * state_costs.size());
  stage.compute_costs(
      {lane_features.data(), kStepCount, state_costs.data(), component_costs.data()});
  for (std::size_t index = 0; index < 2 * kStepCount; ++index) {
    double sum = 0;
    for (std::size_t m = 0; m < 3; ++m)
      sum += std::exp2(state_costs[index * lane_count] -
                       component_costs[(3 * index + m) * lane_count]);
    ASSERT_NEAR(sum, 1, 1e-13) << index;
  }
}

}  // namespace
}  // namespace vitgen::test
