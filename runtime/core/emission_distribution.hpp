#pragma once

#include <cstdint>
#include <vector>

#include "vitgen/distribution.hpp"

namespace vitgen {

/// Owns the parameters that Distribution views and documents.
struct EmissionDistribution {
  DistributionType type = DistributionType::none;
  CovarianceType covariance_type = CovarianceType::diag;
  std::uint32_t component_count = 1;
  std::uint32_t feature_count = 0;
  std::vector<double> weights{};
  std::vector<double> means{};
  std::vector<double> covariances{};
  std::vector<double> complements{};
  double density_floor = 0;

  [[nodiscard]] bool empty() const { return type == DistributionType::none; }
  [[nodiscard]] Distribution get_view() const {
    return {type,  covariance_type, component_count, feature_count, weights,
            means, covariances,     complements,     density_floor};
  }
  bool operator==(const EmissionDistribution&) const = default;
};

}  // namespace vitgen
