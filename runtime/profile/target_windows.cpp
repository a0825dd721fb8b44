#include "runtime/profile/target_windows.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "runtime/support/parallel.hpp"

namespace vitgen::profile {
namespace {

/// A multiple of the lane count of every instruction set.
constexpr std::size_t kWindowsPerTask = 64;

}  // namespace

bool is_long_target(std::size_t length, const FixedPointRange& range) {
  return static_cast<double>(length) >= std::max(16 * range.max_domain_length, 10'000.0);
}

TargetWindows::TargetWindows(const Candidate& target, const FixedPointRange& range,
                             const FixedPointStage& viterbi_filter, const Options& options) {
  const std::size_t length = target.residues.size();
  const auto overlap = static_cast<std::size_t>(std::ceil(range.max_domain_length));
  // Short windows fill the lanes and leave less to score exactly; long ones have less overlap.
  const std::size_t stride =
      std::clamp(length / kWindowsPerTask + 1, 4 * overlap, 12 * overlap + 1000);
  for (std::size_t window_offset = 0; window_offset < length; window_offset += stride) {
    windows_.push_back(target);
    windows_.back().residues =
        target.residues.subspan(window_offset, std::min(stride + overlap, length - window_offset));
  }

  const std::size_t task_window_count =
      viterbi_filter.is_on_cpu() ? kWindowsPerTask : windows_.size();
  parallel_for((windows_.size() + task_window_count - 1) / task_window_count, options,
               [&](std::size_t task_index) {
                 const std::size_t first_window = task_index * task_window_count;
                 viterbi_filter.score_candidates(std::span(windows_).subspan(
                     first_window, std::min(task_window_count, windows_.size() - first_window)));
               });
  // The margin of 1e-6 bits covers the rounding error of the float64 stage.
  for (Candidate& window : windows_)
    window.relative_score += viterbi_filter.compute_error_bound(window) + 1e-6;
  best_window_index_ =
      std::ranges::max_element(windows_, {}, &Candidate::relative_score) - windows_.begin();
}

std::vector<Residues> TargetWindows::find_regions(const Float64Stage& float64_stage,
                                                  double domain_reentry_score) const {
  // Either every domain scores at least -domain_reentry_score, or the alignment has one domain,
  // which scores at least as much as the best window's.
  const Candidate& best_window = windows_[best_window_index_];
  const double min_score = std::min(
      -domain_reentry_score,
      float64_stage.score_regions(best_window, {&best_window.residues, 1}, kImpossibleScore));
  std::vector<Residues> regions;
  for (const Candidate& window : windows_) {
    if (window.relative_score < min_score) continue;
    const Residues residues = window.residues;
    if (!regions.empty() && residues.data() <= regions.back().data() + regions.back().size()) {
      regions.back() = {regions.back().data(), residues.data() + residues.size()};
    } else {
      regions.push_back(residues);
    }
  }
  return regions;
}

}  // namespace vitgen::profile
