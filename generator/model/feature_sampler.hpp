#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "generator/model/model.hpp"
#include "generator/model/sampler.hpp"

namespace vitgen {

/// Samples fixed-length sequences from a model with an emission distribution. The states are those
/// of Sampler. For a given seed, the features also depend on the C++ library's distributions.
class FeatureSampler {
 public:
  /// `model` must outlive this object. `trial_count` is the sum of a multinomial step's counts.
  /// Throws Error if a state has no observation to sample.
  FeatureSampler(const Model& model, std::uint64_t length, std::uint64_t seed,
                 std::uint64_t trial_count = 1);

  /// Writes the D features of the next step, and returns its state.
  State sample_step(std::span<double> features);

 private:
  void sample_gaussian(std::size_t state, std::span<double> features);
  /// Distributes `trial_count` trials among `counts`, in proportion to `weights`.
  void sample_counts(std::span<const double> weights, std::uint64_t trial_count,
                     std::span<double> counts);

  Distribution distribution_;
  std::uint64_t trial_count_;
  Sampler state_sampler_;
  /// The Cholesky factor of each component's covariance, if that is a matrix.
  std::vector<std::vector<double>> factors_;
  std::vector<double> scratch_;
  std::mt19937_64 random_engine_;
  std::normal_distribution<double> standard_normal_;
};

}  // namespace vitgen
