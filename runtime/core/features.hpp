// Validates the observations of a model with an emission distribution.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "vitgen/distribution.hpp"

namespace vitgen {

/// The maximum value of a Poisson or multinomial feature. It is below 2^52, so counts are exact.
inline constexpr double kMaxFeatureCount = 1e15;

/// Returns the index of the first of `values` that is neither missing nor in the support of `type`.
std::optional<std::size_t> find_invalid_feature(DistributionType type,
                                                std::span<const double> values);

/// Describes the values that `type` accepts, for an error message.
std::string describe_valid_features(DistributionType type);

}  // namespace vitgen
