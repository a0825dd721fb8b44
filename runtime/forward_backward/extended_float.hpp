// Non-negative numbers with float64 precision and an unlimited exponent range.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "vitgen/cost_units.hpp"

namespace vitgen {

/// The value mantissa * 2^(256 * exponent). The exponent is an integer, or -inf for 0. It is coarse
/// so that most additions have equal exponents.
///
/// A normalized mantissa is in [2^-128, 2^128]. The terms of a sum must be normalized values or
/// products of two.
struct ExtendedFloat {
  static constexpr double kBitsPerExponent = 256;

  double mantissa = 0;
  double exponent = -kInfinity;

  /// Returns 2^-cost, normalized.
  static ExtendedFloat convert_cost(double cost) {
    if (cost == kInfinity) return {};
    if (std::abs(cost) <= kBitsPerExponent / 2) return {std::exp2(-cost), 0};
    const double exponent = std::round(-cost / kBitsPerExponent);
    return {std::exp2(-cost - (exponent * kBitsPerExponent)), exponent};
  }

  static ExtendedFloat convert_double(double value) {
    return value == 0 ? ExtendedFloat{} : ExtendedFloat{value, 0}.get_normalized();
  }

  [[nodiscard]] bool is_zero() const { return exponent == -kInfinity; }

  [[nodiscard]] ExtendedFloat get_normalized() const {
    if (is_zero()) return {};
    ExtendedFloat result = *this;
    while (result.mantissa > 0x1p128) result = {result.mantissa * 0x1p-256, result.exponent + 1};
    while (result.mantissa < 0x1p-128) result = {result.mantissa * 0x1p256, result.exponent - 1};
    return result;
  }

  /// Returns -log2 of the value.
  [[nodiscard]] double get_cost() const {
    return is_zero() ? kInfinity : -(std::log2(mantissa) + (exponent * kBitsPerExponent));
  }

  [[nodiscard]] double to_double() const {
    if (exponent == 0) return mantissa;
    return std::ldexp(mantissa,
                      static_cast<int>(std::clamp(exponent, -8.0, 8.0) * kBitsPerExponent));
  }

  ExtendedFloat operator*(const ExtendedFloat& other) const {
    return {mantissa * other.mantissa, exponent + other.exponent};
  }

  /// `other` must not be 0.
  ExtendedFloat operator/(const ExtendedFloat& other) const {
    return {mantissa / other.mantissa, exponent - other.exponent};
  }

  void operator+=(ExtendedFloat other) {
    if (exponent == other.exponent) {
      mantissa += other.mantissa;
      return;
    }
    if (exponent < other.exponent) std::swap(*this, other);
    // At a larger difference, `other` is below 2^-200 of this value.
    const double difference = exponent - other.exponent;
    if (difference < 3) mantissa += other.mantissa * (difference == 1 ? 0x1p-256 : 0x1p-512);
  }
};

/// One normalized weight for each state of the model.
using ExtendedRow = std::vector<ExtendedFloat>;

}  // namespace vitgen
