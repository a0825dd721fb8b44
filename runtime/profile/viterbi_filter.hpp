#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/profile/kernels.hpp"

namespace vitgen::profile {

/// HMMER's Viterbi filter: the multihit Viterbi score in its 16-bit arithmetic, in which the
/// flanks' loops are free and 3 nats are subtracted instead.
class ViterbiFilter {
 public:
  /// `odds` must be gapped.
  ViterbiFilter(const LogOdds& odds, Isa isa, const Backend& backend);

  /// Returns each target's score in bits, or +inf if it overflows. No target may be empty.
  [[nodiscard]] std::vector<double> score_targets(std::span<const Residues> targets,
                                                  const Options& options) const;

 private:
  FixedPointWeights weights_;
  int entry_score_;
  LoadedKernel<StripesTables<short>> kernel_;
  /// Null unless the back end aligns single domains.
  std::unique_ptr<Aligner> accelerator_;
};

}  // namespace vitgen::profile
