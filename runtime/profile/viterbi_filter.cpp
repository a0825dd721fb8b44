#include "runtime/profile/viterbi_filter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/profile/forward_backward.hpp"

namespace vitgen::profile {
namespace {

int quantize_score(double bits) { return round_to_integer(bits * kSaturatingViterbiScale); }

}  // namespace

ViterbiFilter::ViterbiFilter(const LogOdds& odds, Isa isa, const Backend& backend)
    : weights_(create_saturating_weights(odds)),
      entry_score_(quantize_score(odds.max_entry_score)),
      kernel_(weights_, {Stage::viterbi_saturating, VectorLayout::stripes, isa, true}, backend),
      accelerator_(backend.create_aligner ? backend.create_aligner(Stage::viterbi_int32, weights_)
                                          : nullptr) {}

std::vector<double> ViterbiFilter::score_targets(std::span<const Residues> targets,
                                                 const Options& options) const {
  std::vector<Subsequence> single_domains;
  if (accelerator_) {
    for (const Residues target : targets)
      single_domains.push_back({target.data(), std::ssize(target), 0, 0});
    accelerator_->align_subsequences(single_domains);
  }
  const StripesTables<short>& tables = kernel_.get_tables();
  AlignedVector<short> scratch((2 * tables.stripe_count + 1) * tables.lane_count);
  CancellationPoller poller(options);
  std::vector<double> bits;
  bits.reserve(targets.size());
  for (const Residues target : targets) {
    const int move_score = quantize_score(std::log2(create_multihit_flanks(target.size()).move));
    const int reentry_score =
        std::max(quantize_score(-1) + move_score + entry_score_, weights_.min_weight + 1);
    int relative_score = accelerator_ ? single_domains[bits.size()].relative_score : 0;
    // A second domain adds nothing unless the best one outweighs the re-entry score.
    if (!accelerator_ || relative_score > -reentry_score) {
      auto result = static_cast<short>(weights_.impossible_score);
      Count improvement_count = 0;
      run_stripes_job(kernel_,
                      {target.data(), 0, std::ssize(target), 0, static_cast<short>(reentry_score),
                       &result, scratch.data(), nullptr, 0, &improvement_count},
                      options);
      relative_score = result;
      poller.add_work(5.0 * static_cast<double>(target.size() * tables.stripe_count));
    }
    bits.push_back(relative_score > weights_.max_relative_score
                       ? -kImpossibleScore
                       : (relative_score + reentry_score + move_score) / weights_.scale -
                             (3 + compute_null_score(target.size())) * std::numbers::log2e);
  }
  return bits;
}

}  // namespace vitgen::profile
