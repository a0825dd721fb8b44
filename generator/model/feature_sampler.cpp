#include "generator/model/feature_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "runtime/core/density.hpp"
#include "runtime/core/features.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

std::span<const double> get_row(std::span<const double> matrix, std::size_t row, std::size_t size) {
  return matrix.subspan(row * size, size);
}

/// Returns whether `state` has a distribution that can be normalized and sampled.
bool can_sample_state(const Distribution& distribution, std::size_t state) {
  const std::size_t feature_count = distribution.feature_count;
  const double max_mean = std::ranges::max(get_row(distribution.means, state, feature_count));
  if (distribution.type == DistributionType::gaussian_mixture)
    return std::ranges::max(get_row(distribution.weights, state, distribution.component_count)) > 0;
  if (distribution.type == DistributionType::multinomial) return max_mean > 0;
  if (distribution.type == DistributionType::poisson) return max_mean <= kMaxFeatureCount / 2;
  for (std::size_t index = state * feature_count;
       !distribution.complements.empty() && index < (state + 1) * feature_count; ++index) {
    if (distribution.means[index] + distribution.complements[index] == 0) return false;
  }
  return true;
}

}  // namespace

FeatureSampler::FeatureSampler(const Model& model, std::uint64_t length, std::uint64_t seed,
                               std::uint64_t trial_count)
    : distribution_(model.distribution.get_view()),
      trial_count_(trial_count),
      state_sampler_(model, length, seed),
      scratch_(std::max(distribution_.feature_count, distribution_.component_count)),
      random_engine_(~seed) {
  for (std::size_t state = 0; state < model.states.size(); ++state) {
    if (can_sample_state(distribution_, state)) continue;
    throw Error("cannot sample state " + quote_text(model.states[state]) +
                (distribution_.type == DistributionType::poisson
                     ? ": a rate exceeds 5e14"
                     : ": its weights or probabilities sum to 0"));
  }
  if (!has_covariance_matrices(distribution_)) return;
  for (std::size_t index = 0; index < model.states.size() * distribution_.component_count;
       ++index) {
    factors_.push_back(compute_cholesky_factor(get_covariance_matrix(distribution_, index),
                                               distribution_.feature_count));
  }
}

void FeatureSampler::sample_counts(std::span<const double> weights, std::uint64_t trial_count,
                                   std::span<double> counts) {
  // Given the later counts, each count is binomial. The prefix sums make the last ratio exactly 1.
  std::partial_sum(weights.begin(), weights.end(), counts.begin());
  for (std::size_t index = weights.size(); index-- > 0;) {
    const std::uint64_t count =
        weights[index] == 0 || trial_count == 0
            ? 0
            : std::binomial_distribution(trial_count,
                                         weights[index] / counts[index])(random_engine_);
    counts[index] = static_cast<double>(count);
    trial_count -= count;
  }
}

void FeatureSampler::sample_gaussian(std::size_t state, std::span<double> features) {
  const std::size_t mixture_size = distribution_.component_count;
  std::size_t component_index = state * mixture_size;
  if (mixture_size > 1) {
    sample_counts(get_row(distribution_.weights, state, mixture_size), 1, scratch_);
    component_index += std::ranges::find(scratch_, 1) - scratch_.begin();
  }
  const std::size_t size = features.size();
  for (std::size_t k = 0; k < size; ++k) {
    scratch_[k] = standard_normal_(random_engine_);
    const double offset =
        factors_.empty() ? std::sqrt(get_variance(distribution_, component_index, k)) * scratch_[k]
                         : std::inner_product(scratch_.data(), scratch_.data() + k + 1,
                                              &factors_[component_index][k * size], 0.0);
    features[k] = distribution_.means[component_index * size + k] + offset;
  }
}

State FeatureSampler::sample_step(std::span<double> features) {
  const State state = state_sampler_.sample_state();
  const std::span<const double> means = get_row(distribution_.means, state, features.size());
  if (is_gaussian(distribution_.type)) {
    sample_gaussian(state, features);
  } else if (distribution_.type == DistributionType::multinomial) {
    sample_counts(means, trial_count_, features);
  } else if (distribution_.type == DistributionType::poisson) {
    std::ranges::transform(means, features.begin(), [this](double rate) {
      return static_cast<double>(
          rate == 0 ? 0 : std::poisson_distribution<std::int64_t>(rate)(random_engine_));
    });
  } else {
    for (std::size_t k = 0; k < features.size(); ++k) {
      const double total = means[k] + get_complement(distribution_, state * features.size() + k);
      features[k] = std::bernoulli_distribution(means[k] / total)(random_engine_) ? 1 : 0;
    }
  }
  return state;
}

}  // namespace vitgen
