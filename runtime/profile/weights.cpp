#include "runtime/profile/weights.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace vitgen::profile {
namespace {

// Both fixed-point Viterbi stages represent +-256 bits. A cell is at least the flank score plus two
// weights, and a third weight is added to it.
constexpr double kMinWeight = -82;
constexpr double kMinFlankScore = -5;
/// One more `loop_score`, of at most 2 bits, may follow kMinFlankScore; the rest covers rounding.
constexpr double kMaxFlankLoss = 8;

/// Reweights the profile so that transitions into match states score 0. With
/// p = -entry_scores[k + 1], node k's cells hold match + mm + p, insertion + im + p and
/// deletion + dm + p. Transitions into a match state are first clamped to `min_match_transition`,
/// so that these potentials are finite, and the other scores to `min_other_score`.
template <class Score, class Round>
ProfileWeights<Score> apply_potentials(const LogOdds& odds, double min_match_transition,
                                       double min_other_score, const Round& round_weight) {
  const std::size_t node_count = odds.get_node_count();
  const auto clamp_match_transition = [&](double score) {
    return std::max(score, min_match_transition);
  };
  const auto clamp_other_score = [&](double score) { return std::max(score, min_other_score); };
  const auto get_entry_score = [&](std::size_t node) {
    return node < node_count ? clamp_match_transition(odds.entry_scores[node]) : 0;
  };
  const auto get_deletion_potential = [&](std::size_t node) {
    return node < node_count
               ? clamp_match_transition(odds.transitions[node].dm) - get_entry_score(node + 1)
               : 0;
  };

  ProfileWeights<Score> weights;
  weights.gapped = odds.gapped;
  weights.emissions.resize(odds.emissions.size());
  weights.transition_scores.reserve(node_count);
  for (std::size_t node = 0; node < node_count; ++node) {
    const Transitions& t = odds.transitions[node];
    const double match_potential = clamp_match_transition(t.mm) - get_entry_score(node + 1);
    const double insertion_potential = clamp_match_transition(t.im) - get_entry_score(node + 1);
    const double emission_offset = get_entry_score(node) + match_potential;
    for (std::size_t i = node * kPaddedCodeCount; i < (node + 1) * kPaddedCodeCount; ++i) {
      weights.emissions[i] = round_weight(clamp_other_score(odds.emissions[i]) + emission_offset);
    }
    weights.transition_scores.push_back(
        {round_weight(-match_potential),
         round_weight(clamp_other_score(t.mi) + insertion_potential - match_potential),
         round_weight(clamp_other_score(t.ii)),
         round_weight(clamp_other_score(t.md) + get_deletion_potential(node + 1) - match_potential),
         round_weight(clamp_other_score(t.dd) + get_deletion_potential(node + 1) -
                      get_deletion_potential(node))});
  }
  return weights;
}

/// Exact for |value| < 2^31 and, unlike std::ceil, calls no library.
std::int32_t round_up(double value) {
  const auto integer_part = static_cast<std::int32_t>(value);
  return integer_part + static_cast<std::int32_t>(value > integer_part);
}

}  // namespace

FixedPointRange::FixedPointRange(const LogOdds& odds) {
  double min_entry_score = 0;
  double min_match_transition = 0;
  double max_insertion_extension = kImpossibleScore;
  for (std::size_t node = 0; node < odds.get_node_count(); ++node) {
    const Transitions& t = odds.transitions[node];
    min_entry_score = std::min(min_entry_score, odds.entry_scores[node]);
    min_match_transition = std::min({min_match_transition, t.mm, t.im, t.dm});
    max_insertion_extension = std::max(max_insertion_extension, t.ii);
  }
  // Potentials shift a weight by at most -(min_entry_score + min_match_transition). A cell of at
  // most max_relative_score plus a clamped weight must score below a new domain at the worst entry.
  min_clamped_score = kMinWeight - min_entry_score - min_match_transition;
  max_relative_score = -min_clamped_score + min_entry_score - kMaxFlankLoss;
  // A domain whose insertion extensions cost more than the maximum domain score would score higher
  // if it ended at its first match.
  const auto node_count = static_cast<double>(odds.get_node_count());
  max_domain_length = 2 * node_count + (odds.compute_max_domain_score() + kMaxFlankLoss) /
                                           std::abs(max_insertion_extension);
}

double quantize_float64_weight(double bits) {
  return std::rint(bits / kFloat64Quantum) * kFloat64Quantum;
}

ProfileWeights<double> create_float64_weights(const LogOdds& odds) {
  // No domain can compensate for a transition this low, so it is equivalent to -inf.
  const double min_match_transition = 2 * kMinFloat64Score - odds.compute_max_domain_score();
  ProfileWeights<double> weights = apply_potentials<double>(
      odds, min_match_transition, kImpossibleScore, quantize_float64_weight);
  weights.min_weight = kImpossibleScore;
  weights.impossible_score = kImpossibleScore;
  weights.max_relative_score = -kImpossibleScore;
  return weights;
}

FixedPointWeights create_fixed_point_weights(const LogOdds& odds, const FixedPointRange& range,
                                             Stage stage) {
  const double scale = stage == Stage::viterbi_filter ? 0x1p7 : 0x1p23;
  const double rounding_offset = stage == Stage::viterbi_filter ? 0 : 0.5;
  FixedPointWeights weights = apply_potentials<std::int32_t>(
      odds, kImpossibleScore, range.min_clamped_score,
      [=](double bits) { return round_up(bits * scale - rounding_offset); });
  weights.scale = scale;
  weights.min_weight = round_up(kMinWeight * scale);
  weights.impossible_score = 2 * weights.min_weight;
  weights.max_relative_score = round_up(range.max_relative_score * scale);
  weights.min_flank_sum = round_up(kMinFlankScore * scale * (1 << kLoopFractionBits));
  return weights;
}

std::vector<signed char> quantize_msv_emissions(std::span<const double> emission_scores) {
  const std::size_t node_count = emission_scores.size() / kPaddedCodeCount;
  std::vector<signed char> emissions(kTargetLetters.size() * node_count);
  for (std::size_t code = 0; code < kTargetLetters.size(); ++code) {
    const double* const bits = emission_scores.data() + code;
    signed char* const scores = emissions.data() + code * node_count;
    for (std::size_t node = 0; node < node_count; ++node) {
      scores[node] = static_cast<signed char>(
          round_to_integer(std::max(bits[node * kPaddedCodeCount] * kMsvScale, -128.0)));
    }
  }
  return emissions;
}

FixedPointWeights create_ssv_filter_weights(const MsvScores& scores) {
  FixedPointWeights weights;
  weights.gapped = false;
  weights.scale = kMsvScale;
  weights.min_weight = -128;
  weights.impossible_score = -128;
  weights.max_relative_score = 254;
  const std::size_t node_count = scores.get_node_count();
  weights.emissions.assign(node_count * kPaddedCodeCount, weights.min_weight);
  for (std::size_t i = 0; i < scores.emissions.size(); ++i)
    weights.emissions[i % node_count * kPaddedCodeCount + i / node_count] =
        int{scores.emissions[i]};
  return weights;
}

FixedPointWeights create_saturating_weights(const LogOdds& odds) {
  constexpr double kMinScore = std::numeric_limits<std::int16_t>::min();
  // Potentials must leave most of the range to the scores. The clamp can only raise a score, and
  // affects no profile that hmmbuild makes with its default priors.
  constexpr double kMinMatchTransition = -20 * kSaturatingViterbiScale;
  const auto quantize = [](double bits) -> double {
    return round_to_integer(std::max(bits * kSaturatingViterbiScale, 2 * kMinScore));
  };
  LogOdds rounded = odds;
  std::ranges::transform(rounded.emissions, rounded.emissions.begin(), quantize);
  for (double& entry : rounded.entry_scores)
    entry = quantize(odds.max_entry_score + entry) - quantize(odds.max_entry_score);
  for (Transitions& t : rounded.transitions) {
    t = {quantize(t.mm),
         quantize(t.mi),
         quantize(t.md),
         quantize(t.im),
         std::min(quantize(t.ii), -1.0),
         quantize(t.dm),
         quantize(t.dd)};
  }
  FixedPointWeights weights = apply_potentials<std::int32_t>(
      rounded, kMinMatchTransition, kImpossibleScore,
      [](double score) { return static_cast<std::int32_t>(std::max(score, double{kMinScore})); });
  weights.scale = kSaturatingViterbiScale;
  weights.min_weight = weights.impossible_score = static_cast<std::int32_t>(kMinScore);
  weights.max_relative_score = 56 * kSaturatingViterbiScale;
  return weights;
}

int quantize_loop_score(const FixedPointWeights& weights, double loop_score) {
  return static_cast<int>(loop_score * weights.scale * (1 << kLoopFractionBits));
}

}  // namespace vitgen::profile
