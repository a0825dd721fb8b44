// With every cell clamped to [0, 255], and a prime for the previous residue,
//
//   begin    = max(kBaseScore, loop_state') - move_cost - entry_cost
//   match[k] = max(match'[k - 1], begin) + emission[k][residue]
//   loop_state = max(loop_state', max over k of match[k] - kEndCost)
//
// While loop_state <= kBaseScore, `begin` is constant, so the faster SSV kernel gives the score.
#include "runtime/profile/msv_filter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/profile/forward_backward.hpp"

namespace vitgen::profile {
namespace {

constexpr int kBaseScore = 190;
constexpr int kEndCost = kMsvScale;
/// Above this, a segment can survive the SSV kernel's padding column and be overestimated.
constexpr int kMaxExactSegmentScore = 128;

/// The terms of the score that depend only on a target's length.
struct LengthTerms {
  int move_cost;
  /// bits = loop_state / kMsvScale + offset_bits
  double offset_bits;
};

LengthTerms compute_length_terms(std::size_t length) {
  const int move_cost =
      -round_to_integer(kMsvScale * std::log2(create_multihit_flanks(length).move));
  // The flanks' loops cost about 3 nats in all.
  return {move_cost, -static_cast<double>(move_cost + kBaseScore) / kMsvScale -
                         (3 + compute_null_score(length)) * std::numbers::log2e};
}

/// The logarithms would take a tenth as long as the SSV kernel does for a typical protein.
LengthTerms get_length_terms(std::size_t length) {
  static const std::vector<LengthTerms> kTable = [] {
    std::vector<LengthTerms> table(2048);
    for (std::size_t i = 1; i < table.size(); ++i) table[i] = compute_length_terms(i);
    return table;
  }();
  return length < kTable.size() ? kTable[length] : compute_length_terms(length);
}

int find_max_emission(const MsvScores& scores) {
  signed char maximum = 0;
  for (const signed char score : scores.emissions) maximum = std::max(maximum, score);
  return maximum;
}

}  // namespace

MsvFilter::MsvFilter(const MsvScores& scores, Isa isa, const Backend& backend)
    : isa_(isa),
      entry_cost_(
          -round_to_integer(kMsvScale * compute_ungapped_entry_score(scores.get_node_count()))),
      overflow_loop_state_(255 - find_max_emission(scores) - kEndCost),
      ssv_kernel_(scores, {Stage::ssv_filter, VectorLayout::diagonals, isa, false}, backend) {
  if (!backend.create_aligner) return;
  accelerator_weights_ = create_ssv_filter_weights(scores);
  accelerator_ = backend.create_aligner(Stage::ssv_filter, accelerator_weights_);
}

std::vector<FilterCandidate> MsvFilter::select_targets(std::span<const Residues> targets,
                                                       double min_bits) const {
  std::vector<FilterCandidate> candidates;
  // Blocks keep the CPU kernel's arguments and results in L1.
  const std::size_t block_size = accelerator_ ? targets.size() : 256;
  std::vector<Subsequence> subsequences;
  subsequences.reserve(std::min(block_size, targets.size()));
  for (std::size_t first_index = 0; first_index < targets.size(); first_index += block_size) {
    const std::size_t end_index = std::min(first_index + block_size, targets.size());
    subsequences.clear();
    for (std::size_t i = first_index; i < end_index; ++i) {
      if (!targets[i].empty())
        subsequences.push_back({targets[i].data(), std::ssize(targets[i]), 0, 0});
    }
    if (!accelerator_) {
      ssv_kernel_.run_job(DiagonalsJob{subsequences.data(), std::ssize(subsequences)});
    } else if (!subsequences.empty()) {
      accelerator_->align_subsequences(subsequences);
    }
    const Subsequence* result = subsequences.data();
    for (std::size_t i = first_index; i < end_index; ++i) {
      if (targets[i].empty()) continue;
      const LengthTerms terms = get_length_terms(targets[i].size());
      const int loop_state =
          compute_loop_state(targets[i], (result++)->relative_score, terms.move_cost);
      const double bits = loop_state >= overflow_loop_state_
                              ? -kImpossibleScore
                              : loop_state * (1.0 / kMsvScale) + terms.offset_bits;
      if (bits >= min_bits) candidates.push_back({i, bits});
    }
  }
  return candidates;
}

int MsvFilter::compute_loop_state(Residues target, int segment_score, int move_cost) const {
  const int begin_cost = move_cost + entry_cost_;
  const int loop_state = std::max(0, kBaseScore - begin_cost) + segment_score - kEndCost;
  if (segment_score <= kMaxExactSegmentScore &&
      (loop_state <= kBaseScore || loop_state >= overflow_loop_state_))
    return loop_state;
  const DiagonalsTables& tables = ssv_kernel_.get_tables();
  AlignedBuffer<signed char> scratch;
  scratch.reserve(tables.stripe_count * tables.lane_count);
  MsvJob job{target.data(),        std::ssize(target), begin_cost,    kEndCost,
             overflow_loop_state_, kBaseScore,         scratch.data()};
  get_probability_kernels(isa_).run_msv(tables.plan, job);
  return job.loop_state;
}

}  // namespace vitgen::profile
