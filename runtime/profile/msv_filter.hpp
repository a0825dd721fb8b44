// The first filter of a search: HMMER's MSV score, in its 8-bit arithmetic.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "runtime/profile/kernels.hpp"

namespace vitgen::profile {

/// A target that has passed the filters so far.
struct FilterCandidate {
  std::size_t index;
  /// The MSV score, or +inf if it overflowed.
  double msv_bits;
  /// How much better than the null model the profile's mean composition explains the target.
  double bias_bits = 0;
};

class MsvFilter {
 public:
  MsvFilter(const MsvScores& scores, Isa isa, const Backend& backend);
  MsvFilter(const LogOdds& odds, Isa isa, const Backend& backend)
      : MsvFilter(MsvScores{quantize_msv_emissions(odds.emissions)}, isa, backend) {}

  /// Returns the non-empty targets that score at least `min_bits`, in order. Every code must be
  /// less than the size of kTargetLetters.
  [[nodiscard]] std::vector<FilterCandidate> select_targets(std::span<const Residues> targets,
                                                            double min_bits) const;

 private:
  /// Returns state J, which is the score plus a constant. `segment_score` is the SSV kernel's.
  [[nodiscard]] int compute_loop_state(Residues target, int segment_score, int move_cost) const;

  Isa isa_;
  /// In units of 1 / kMsvScale bit.
  int entry_cost_;
  int overflow_loop_state_;
  LoadedKernel<DiagonalsTables> ssv_kernel_;
  /// Both are empty unless the back end runs the SSV filter.
  FixedPointWeights accelerator_weights_;
  std::unique_ptr<Aligner> accelerator_;
};

}  // namespace vitgen::profile
