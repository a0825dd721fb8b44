// The names and array shapes of emission distributions, and their validation.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "generator/model/model.hpp"

namespace vitgen {

/// The names in model JSON, indexed by DistributionType and by CovarianceType.
inline constexpr std::array<std::string_view, 6> kDistributionTypeNames{
    "", "gaussian", "gaussian-mixture", "poisson", "bernoulli", "multinomial"};
inline constexpr std::array<std::string_view, 4> kCovarianceTypeNames{"diag", "full", "spherical",
                                                                      "tied"};

constexpr std::string_view get_name(DistributionType type) {
  return kDistributionTypeNames[static_cast<std::size_t>(type)];
}
constexpr std::string_view get_name(CovarianceType type) {
  return kCovarianceTypeNames[static_cast<std::size_t>(type)];
}

/// One parameter array of a distribution, with its key in model JSON and its required shape.
struct ParameterArray {
  std::string_view key;
  std::vector<double> EmissionDistribution::* values;
  std::vector<std::size_t> shape;
  /// Whether the first axis is the state.
  bool is_per_state = true;
  bool is_optional = false;
};

/// Returns the key of EmissionDistribution::means: `means`, `rates` or `probabilities`.
std::string_view get_means_key(DistributionType type);

/// Returns the arrays of a distribution with the types and counts of `distribution`. The size of
/// `distribution.covariances` selects between the two shapes of a mixture's `tied` covariances.
std::vector<ParameterArray> list_parameter_arrays(const EmissionDistribution& distribution,
                                                  std::size_t state_count);

/// Returns text such as `4 x 13`.
std::string format_shape(std::span<const std::size_t> shape);

/// Throws an Error that names the state if a parameter of `distribution` is invalid.
void validate_distribution(const EmissionDistribution& distribution,
                           std::span<const std::string> state_names);

}  // namespace vitgen
