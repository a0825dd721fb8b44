#include "runtime/core/features.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "runtime/core/density.hpp"
#include "runtime/support/isa_dispatch.hpp"

namespace vitgen {
namespace {

/// `count_violations` returns 0 for a valid value. The first loop has no branch, so it vectorizes.
template <class Function>
std::optional<std::size_t> find_violation(std::span<const double> values,
                                          Function count_violations) {
  const std::uint64_t violation_count = run_with_best_isa([values, count_violations] {
    std::uint64_t sum = 0;
    for (const double value : values) sum += count_violations(value);
    return sum;
  });
  if (violation_count == 0) return std::nullopt;
  return std::ranges::find_if(values, count_violations) - values.begin();
}

}  // namespace

std::optional<std::size_t> find_invalid_feature(DistributionType type,
                                                std::span<const double> values) {
  // Each comparison is false for NaN.
  if (is_gaussian(type)) {
    return find_violation(values, [](double value) -> std::uint64_t {
      return std::abs(value) > kMaxFeatureMagnitude;
    });
  }
  const double max_count = type == DistributionType::bernoulli ? 1 : kMaxFeatureCount;
  return find_violation(values, [max_count](double value) -> std::uint64_t {
    constexpr double kRoundingOffset = 0x1p52;
    const double nearest_count = std::abs(value) + kRoundingOffset - kRoundingOffset;
    return std::uint64_t{std::abs(value) > max_count} + (std::abs(nearest_count - value) > 0);
  });
}

std::string describe_valid_features(DistributionType type) {
  if (is_gaussian(type)) return "a finite number of magnitude at most 1e100";
  return type == DistributionType::bernoulli ? "0 or 1" : "a whole number from 0 to 1e15";
}

}  // namespace vitgen
