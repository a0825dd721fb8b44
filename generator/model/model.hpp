#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "runtime/core/emission_distribution.hpp"

namespace vitgen {

/// A hidden Markov model as its file specifies it: float64 weights, stored sparsely and never
/// normalized. A weight is a finite, non-negative probability or, if `log_probabilities`, its
/// natural logarithm. `edges` and `emissions` omit impossible entries.
struct Model {
  struct Edge {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    double probability = 0;
    bool operator==(const Edge&) const = default;
  };
  struct Emission {
    std::uint32_t state = 0;
    std::uint32_t symbol = 0;
    double probability = 0;
    bool operator==(const Emission&) const = default;
  };

  /// `states`, `labels`, `start` and `end` have one element per state. There is at least one state.
  std::vector<std::string> states;
  std::vector<std::string> labels;
  std::vector<double> start;
  std::vector<double> end;
  /// Sorted by (from, to), without duplicates.
  std::vector<Edge> edges;

  /// Empty unless the model reads symbols.
  std::vector<std::string> alphabet;
  /// Sorted by (state, symbol), without duplicates.
  std::vector<Emission> emissions;
  /// For per-step scores, the column that each state reads; otherwise empty.
  std::vector<std::uint32_t> score_column;

  /// Empty unless the model reads features.
  EmissionDistribution distribution{};
  /// The names of the features, or empty if they have none.
  std::vector<std::string> features{};

  /// Whether the weights in `start`, `end`, `edges` and `emissions` are logarithms. It does not
  /// apply to `distribution`.
  bool log_probabilities = false;
  /// The user's own top-level keys of a JSON model, each with its value as JSON text.
  std::vector<std::pair<std::string, std::string>> metadata{};

  /// Exactly one of these three is true.
  [[nodiscard]] bool reads_symbols() const { return !alphabet.empty(); }
  [[nodiscard]] bool reads_features() const { return !distribution.empty(); }
  [[nodiscard]] bool reads_scores() const { return !reads_symbols() && !reads_features(); }

  /// Convert one of this model's weights. The probability of a very negative logarithm is 0.
  [[nodiscard]] double get_probability(double weight) const {
    return log_probabilities ? std::exp(weight) : weight;
  }
  [[nodiscard]] double get_log_probability(double weight) const {
    return log_probabilities ? weight : std::log(weight);
  }
  /// Return the weights that represent the probabilities 0 and 1.
  [[nodiscard]] double get_zero_weight() const {
    return log_probabilities ? -std::numeric_limits<double>::infinity() : 0;
  }
  [[nodiscard]] double get_unit_weight() const { return log_probabilities ? 0 : 1; }

  bool operator==(const Model&) const = default;
};

}  // namespace vitgen
