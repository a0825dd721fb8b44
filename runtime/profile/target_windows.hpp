// No domain of a best alignment is longer than FixedPointRange::max_domain_length. A long target
// can therefore be filtered as overlapping windows, which fill lanes and threads, and then scored
// exactly in only those windows that can contain a domain.
#pragma once

#include <cstddef>
#include <vector>

#include "runtime/profile/stages.hpp"

namespace vitgen::profile {

/// Whether a target of `length` residues is scored faster in windows.
bool is_long_target(std::size_t length, const FixedPointRange& range);

class TargetWindows {
 public:
  /// Runs `viterbi_filter` on the windows of `target`, for which is_long_target must be true.
  TargetWindows(const Candidate& target, const FixedPointRange& range,
                const FixedPointStage& viterbi_filter, const Options& options);

  /// An upper bound on the relative score of any single domain.
  [[nodiscard]] double get_max_domain_score() const {
    return windows_[best_window_index_].relative_score;
  }

  /// Returns disjoint, ordered parts of the target that contain every domain of a best alignment.
  [[nodiscard]] std::vector<Residues> find_regions(const Float64Stage& float64_stage,
                                                   double domain_reentry_score) const;

 private:
  std::vector<Candidate> windows_;
  std::size_t best_window_index_ = 0;
};

}  // namespace vitgen::profile
