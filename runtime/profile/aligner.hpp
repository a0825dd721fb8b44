// The part of a search that a back end may replace: one fixed-point local alignment for each
// subsequence. templates/profile/plans.hpp has the recurrence.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/profile/plans.hpp"
#include "vitgen/profile_backend.hpp"

namespace vitgen::profile {

/// A profile's weights in the form that kernels use. In fixed point, unsaturated sums fit the
/// stage's 16 or 32 bits until the relative score exceeds `max_relative_score`, provided that cells
/// start at `impossible_score` and that precomputed sums of weights are clamped to `min_weight`.
/// The SSV filter has emissions only, and uses saturating 8-bit arithmetic.
template <class Score>
struct ProfileWeights {
  bool gapped = true;
  /// Fixed-point units per bit.
  double scale = 1;
  /// A lower bound on every weight.
  Score min_weight = 0;
  Score impossible_score = 0;
  Score max_relative_score = 0;
  /// kPaddedCodeCount scores for each node. Padding a subsequence with kStopCode leaves its
  /// relative score unchanged if the running sum of `loop_score` is clamped to `min_flank_sum`.
  std::vector<Score> emissions;
  Score min_flank_sum = 0;
  /// One for each node.
  std::vector<TransitionScores<Score>> transition_scores;
};

using FixedPointWeights = ProfileWeights<std::int32_t>;

class Aligner {
 public:
  virtual ~Aligner() = default;

  /// Sets each subsequence's `relative_score`. No subsequence may be empty. Thread-safe.
  virtual void align_subsequences(std::span<Subsequence> subsequences) const = 0;
};

}  // namespace vitgen::profile
