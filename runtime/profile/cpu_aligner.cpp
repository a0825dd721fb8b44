#include "runtime/profile/cpu_aligner.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "runtime/core/length_sort.hpp"
#include "runtime/profile/kernel_tables.hpp"
#include "runtime/profile/kernels.hpp"
#include "runtime/profile/lazy.hpp"

namespace vitgen::profile {
namespace {

/// Aligns subsequences of similar length in groups, and singly those that would leave too many
/// lanes of a group idle. Both paths give the same relative scores.
template <class Score>
class ViterbiAligner final : public Aligner {
 public:
  ViterbiAligner(Stage stage, const FixedPointWeights& weights, Isa isa, const Backend& backend,
                 const Options& options)
      : weights_(weights),
        backend_(backend),
        options_(options),
        grouping_(isa, sizeof(Score), weights.transition_scores.size(), weights.gapped),
        group_key_{stage, grouping_.layout, isa, weights.gapped},
        stripes_key_{stage, VectorLayout::stripes, isa, weights.gapped} {}

  void align_subsequences(std::span<Subsequence> subsequences) const override {
    AlignedVector<Score> scratch(2 * (weights_.transition_scores.size() + 2) * kMaxLaneCount);
    CancellationPoller poller(options_);
    if (grouping_.group_size == 1) {
      for (Subsequence& subsequence : subsequences) {
        poller.add_work(static_cast<double>(subsequence.length) * grouping_.single_cycles);
        run_stripes(subsequence, scratch.data());
      }
      return;
    }
    const std::vector<Subsequence*> order = sort_by_decreasing_length(subsequences);
    const std::vector<bool> starts_group = choose_groups(order);
    AlignedBuffer<BoundaryCells<Score>> boundaries;
    for (std::size_t first_index = 0; first_index < order.size();) {
      poller.add_work(static_cast<double>(order[first_index]->length) * grouping_.group_cycles);
      if (starts_group[first_index]) {
        run_group(std::span(order).subspan(
                      first_index, std::min(grouping_.group_size, order.size() - first_index)),
                  scratch.data(), boundaries);
        first_index += grouping_.group_size;
      } else {
        run_stripes(*order[first_index++], scratch.data());
      }
    }
  }

 private:
  static constexpr std::size_t kMaxLaneCount = kAlignment / sizeof(Score);
  /// Limits the memory for the boundary cells between strips.
  static constexpr Count kMaxPairLength = 1 << 20;

  /// For each index i of `order` (by descending length), returns whether the minimum-cycle
  /// schedule of the subsequences from i onwards starts with a group.
  [[nodiscard]] std::vector<bool> choose_groups(std::span<Subsequence* const> order) const {
    std::vector<double> cycles(order.size() + grouping_.group_size);
    std::vector<bool> starts_group(order.size());
    for (std::size_t i = order.size(); i-- > 0;) {
      const auto length = static_cast<double>(order[i]->length);
      const double cycles_if_grouped =
          (length + 2) * grouping_.group_cycles + cycles[i + grouping_.group_size];
      const double cycles_if_single = length * grouping_.single_cycles + cycles[i + 1];
      starts_group[i] =
          cycles_if_grouped < cycles_if_single &&
          (grouping_.layout != VectorLayout::pairs || order[i]->length <= kMaxPairLength);
      cycles[i] = starts_group[i] ? cycles_if_grouped : cycles_if_single;
    }
    return starts_group;
  }

  void run_group(std::span<Subsequence* const> group, Score* scratch,
                 AlignedBuffer<BoundaryCells<Score>>& boundaries) const {
    std::array<Subsequence, kMaxLaneCount> subsequences{};
    for (std::size_t i = 0; i < group.size(); ++i) subsequences[i] = *group[i];
    if (grouping_.layout == VectorLayout::lanes) {
      lanes_kernel_.get_or_create(weights_, group_key_, backend_)
          .run_job(GroupJob{subsequences.data(), scratch, nullptr});
    } else {
      const auto& pairs_kernel = pairs_kernel_.get_or_create(weights_, group_key_, backend_);
      if (pairs_kernel.get_tables().strip_count > 1) boundaries.reserve(2 * subsequences[0].length);
      pairs_kernel.run_job(GroupJob{subsequences.data(), scratch, boundaries.data()});
    }
    for (std::size_t i = 0; i < group.size(); ++i)
      group[i]->relative_score = subsequences[i].relative_score;
  }

  void run_stripes(Subsequence& subsequence, Score* scratch) const {
    const auto impossible_score = static_cast<Score>(weights_.impossible_score);
    Score relative_score = impossible_score;
    Count improvement_count = 0;
    run_stripes_job(
        stripes_kernel_.get_or_create(weights_, stripes_key_, backend_),
        {subsequence.residues, 0, subsequence.length, static_cast<Score>(subsequence.loop_score),
         impossible_score, &relative_score, scratch, nullptr, 0, &improvement_count},
        options_);
    subsequence.relative_score = relative_score;
  }

  const FixedPointWeights& weights_;
  const Backend& backend_;
  const Options& options_;
  GroupingStrategy grouping_;
  KernelKey group_key_;
  KernelKey stripes_key_;
  Lazy<LoadedKernel<LanesTables<Score>>> lanes_kernel_;
  Lazy<LoadedKernel<StripesTables<Score>>> pairs_kernel_;
  Lazy<LoadedKernel<StripesTables<Score>>> stripes_kernel_;
};

}  // namespace

GroupingStrategy::GroupingStrategy(Isa isa, std::size_t score_bytes, std::size_t node_count,
                                   bool gapped) {
  const std::size_t lane_count = get_vector_bytes(isa) / score_bytes;
  const auto real_node_count = static_cast<double>(node_count);
  const double stripe_count = std::ceil(real_node_count / static_cast<double>(lane_count));
  single_cycles = group_cycles = gapped ? 25 + 5.5 * stripe_count : 12 + 1.5 * stripe_count;
  // Only AVX-512 can look up a node's emissions in one instruction.
  if (isa == Isa::avx512) {
    layout = VectorLayout::lanes;
    group_size = lane_count;
    group_cycles = 20 + (gapped ? 3.5 : 1.2) * real_node_count;
  } else if (gapped) {
    layout = VectorLayout::pairs;
    group_size = 2;
    group_cycles = 25 + 9 * stripe_count;
  }
}

std::unique_ptr<Aligner> create_cpu_aligner(Stage stage, const FixedPointWeights& weights,
                                            const Backend& backend, const Options& options) {
  const Isa isa = options.get_effective_isa();
  if (stage == Stage::viterbi_filter)
    return std::make_unique<ViterbiAligner<short>>(stage, weights, isa, backend, options);
  return std::make_unique<ViterbiAligner<int>>(stage, weights, isa, backend, options);
}

}  // namespace vitgen::profile
