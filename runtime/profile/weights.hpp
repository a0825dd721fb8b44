// Conversion of log-odds scores to the weights of each stage.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/profile/aligner.hpp"
#include "runtime/profile/log_odds.hpp"

namespace vitgen::profile {

/// The range in which a profile's fixed-point scores are valid. All scores are in bits.
struct FixedPointRange {
  explicit FixedPointRange(const LogOdds& odds);

  /// A result outside [kMinRelativeScore, max_relative_score] only indicates that it is outside.
  static constexpr double kMinRelativeScore = -16;
  double max_relative_score = 0;
  /// Emission and gap scores are clamped to at least this value, which changes no result in range.
  double min_clamped_score = 0;
  /// No domain of a best alignment has more residues than this.
  double max_domain_length = 0;

  /// False for the rare profile whose transitions into match states have too low a probability.
  [[nodiscard]] bool is_usable() const { return max_relative_score >= 16; }
};

/// A float64 relative score below this value represents -inf.
inline constexpr double kMinFloat64Score = -4096;

/// The float64 stage rounds its weights to multiples of this value, so that its sums are exact up
/// to 8,192 bits. Equally good alignments then tie exactly, and rounding does not break the tie.
inline constexpr double kFloat64Quantum = 0x1p-40;
double quantize_float64_weight(double bits);

ProfileWeights<double> create_float64_weights(const LogOdds& odds);

/// Rounds up for Stage::viterbi_filter and to nearest for Stage::viterbi_int32. Requires
/// `range.is_usable()`.
FixedPointWeights create_fixed_point_weights(const LogOdds& odds, const FixedPointRange& range,
                                             Stage stage);

/// HMMER's units per bit in its MSV and Viterbi filters. Other units would accept other targets.
inline constexpr int kMsvScale = 3;
inline constexpr int kSaturatingViterbiScale = 500;

/// Rounds halves away from 0. Requires |value| < 2^31.
constexpr int round_to_integer(double value) {
  return static_cast<int>(value + (value < 0 ? -0.5 : 0.5));
}

/// A view of the emission scores of the SSV and MSV filters: for each code, a score for each node.
struct MsvScores {
  std::span<const signed char> emissions;

  [[nodiscard]] std::size_t get_node_count() const {
    return emissions.size() / kTargetLetters.size();
  }
};

/// Converts LogOdds::emissions to MsvScores::emissions.
std::vector<signed char> quantize_msv_emissions(std::span<const double> emission_scores);
/// The same scores in the form that Backend::create_aligner takes.
FixedPointWeights create_ssv_filter_weights(const MsvScores& scores);

/// The weights of Stage::viterbi_saturating: each score of `odds` is rounded as in HMMER, so a
/// relative score plus the rounded `max_entry_score` is the integer that HMMER computes.
FixedPointWeights create_saturating_weights(const LogOdds& odds);

/// Returns Subsequence::loop_score, rounded towards 0 so that its sum over a target stays above
/// -4.4 bits.
int quantize_loop_score(const FixedPointWeights& weights, double loop_score);

}  // namespace vitgen::profile
