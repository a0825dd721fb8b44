#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "generator/model/model.hpp"

namespace vitgen {

/// Returns "0", "1"...: the default names of states and symbols.
std::vector<std::string> create_numbered_names(std::size_t count);

/// Establishes Model's invariants for an unvalidated `model`, or throws Error. If `states` is
/// empty, `start` determines the state count. Empty `states`, `labels`, `end` and `score_column`
/// get their defaults. `edges` and `emissions` are sorted and their impossible entries removed.
Model validate_model(Model model);

/// Returns whether `value` is finite and non-negative.
constexpr bool is_valid_weight(double value) {
  return value >= 0 && value <= std::numeric_limits<double>::max();
}
/// Returns the error message for a `value` that fails `is_valid_weight`.
std::string format_invalid_probability(double value);

/// The range of a finite log-probability. The exponential of a larger value overflows float64, and
/// sums of smaller ones could.
inline constexpr double kMinLogWeight = -1e280;
inline constexpr double kMaxLogWeight = 709;
/// Returns whether `value` is -infinity or within that range.
constexpr bool is_valid_log_weight(double value) {
  return value == -std::numeric_limits<double>::infinity() ||
         (value >= kMinLogWeight && value <= kMaxLogWeight);
}

/// Returns the error message for a nonzero probability `token` that underflows float64.
std::string format_underflowing_probability(std::string_view token);

/// Returns `model` with probabilities as its weights. A possible entry whose probability underflows
/// float64 gets the smallest normal value, so the result is for sampling and display only.
Model convert_to_probabilities(Model model);

/// Returns whether any end probability differs from 1.
bool has_end_weights(const Model& model);

}  // namespace vitgen
