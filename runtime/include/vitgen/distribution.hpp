// Parametric emissions: each state has a distribution over a row of real-valued features.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace vitgen {

enum class DistributionType : std::uint8_t {
  none,
  gaussian,
  gaussian_mixture,
  poisson,
  bernoulli,
  multinomial
};

enum class CovarianceType : std::uint8_t { diag, full, spherical, tied };

/// A view of the emission parameters of N states, with M mixture components and D features. Arrays
/// are row-major. An observation is D float64 values, of which NaN is missing and is marginalized.
struct Distribution {
  DistributionType type = DistributionType::none;
  CovarianceType covariance_type = CovarianceType::diag;
  /// M, which is 1 unless `type` is `gaussian_mixture`.
  std::uint32_t component_count = 1;
  std::uint32_t feature_count = 0;
  /// N x M mixture weights; empty for the other types.
  std::span<const double> weights{};
  /// N x M x D: Gaussian means, Poisson rates, or Bernoulli or multinomial probabilities.
  std::span<const double> means{};
  /// `diag`: N x M x D; `full`: N x M x D x D; `spherical`: N x M; `tied`: D x D or, for a mixture,
  /// N x D x D.
  std::span<const double> covariances{};
  /// Bernoulli only: the N x D probabilities of a 0. If empty, they are 1 - `means`.
  std::span<const double> complements{};
  /// If every state's density at a step is below this value, every state gets this value.
  double density_floor = 0;
  /// The emission kernel with these parameters compiled in, indexed by Isa. Null selects the
  /// generic kernel, which gives identical results. Reset it when the parameters change.
  std::array<void (*)(const void* plan, const void* job), 4> kernels{};

  [[nodiscard]] constexpr bool empty() const { return type == DistributionType::none; }
  [[nodiscard]] constexpr std::size_t get_state_count() const {
    return means.size() / (std::size_t{component_count} * feature_count);
  }
};

}  // namespace vitgen
