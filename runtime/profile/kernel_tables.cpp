#include "runtime/profile/kernel_tables.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "runtime/core/table_view.hpp"
#include "runtime/profile/deletion_scores.hpp"
#include "runtime/support/rounding.hpp"

namespace vitgen::profile {
namespace {

constexpr std::size_t kLetterCount = kTargetLetters.size();
static_assert(kLetterCount <= kPaddedCodeCount && kStopCode == 0, "kernels pad targets with zeros");

template <class Score>
int replicate_in_word(std::int32_t weight) {
  if constexpr (sizeof(Score) == sizeof(int)) return weight;
  return static_cast<int>(static_cast<std::uint16_t>(weight) * 0x10001U);
}

/// Fills `rows` with a row of `row_size` scores for each code. A search of few targets with many
/// profiles spends most of its time here, so the sizes are constants and no loop divides.
template <std::size_t kLaneCount>
void fill_diagonal_rows(const MsvScores& scores, std::size_t stripe_count, std::size_t row_size,
                        signed char* rows) {
  constexpr std::size_t kGroupCount = count_lane_groups(kLaneCount);
  constexpr std::size_t kGroupSize = kLaneCount / kGroupCount;
  // Each lane group of each stripe is stored twice, so that its rotations are contiguous.
  constexpr std::size_t kStripeSize = 2 * kLaneCount;
  const auto get_block_offset = [](std::size_t block) {
    return block % kGroupCount * 2 * kGroupSize + block / kGroupCount % kGroupSize;
  };
  const std::size_t node_count = scores.get_node_count();
  std::vector<Index> node_offsets(stripe_count * kLaneCount);
  for (std::size_t block = 0; block < kLaneCount; ++block) {
    for (std::size_t stripe = 0; stripe < stripe_count; ++stripe)
      node_offsets[block * stripe_count + stripe] =
          static_cast<Index>(stripe * kStripeSize + get_block_offset(block));
  }
  node_offsets.resize(node_count);
  const std::size_t code_size = stripe_count * kStripeSize;
  std::vector<signed char> doubled_groups(kLetterCount * code_size, -128);
  // Every code is scattered before any is read, so that no load waits for byte stores.
  const signed char* next_score = scores.emissions.data();
  for (std::size_t code = 0; code < kLetterCount; ++code) {
    signed char* const groups = doubled_groups.data() + code * code_size;
#pragma GCC unroll 4
    for (const Index offset : node_offsets) groups[offset] = *next_score++;
  }
  signed char* const groups_end = doubled_groups.data() + doubled_groups.size();
  for (signed char* group = doubled_groups.data(); group != groups_end; group += 2 * kGroupSize)
    std::memcpy(group + kGroupSize, group, kGroupSize);
  for (const signed char* groups = doubled_groups.data(); groups != groups_end;
       groups += code_size) {
    const signed char* const row_end = rows + row_size;
    for (std::size_t rotation = 0; rows != row_end; ++rotation) {
      for (const signed char* stripe = groups; stripe != groups + code_size && rows != row_end;
           stripe += kStripeSize) {
        for (std::size_t group = 0; group < kGroupCount; ++group, rows += kGroupSize)
          std::memcpy(rows, stripe + get_block_offset(rotation + group), kGroupSize);
      }
    }
  }
}

/// The limit on the bytes of one vector per stripe of a strip. A pair's transition scores and cells
/// take nine times this, and must stay in a 32 KB L1 cache while the emissions stream through it.
constexpr std::size_t kMaxStripBytes = 2048;

/// Whether two repeats of the emissions of 20 residues would exceed a 32 KB L1 cache.
bool is_large_profile(const MsvScores& scores) { return scores.get_node_count() >= 672; }

/// Returns bands whose vector counts differ by at most one, the largest first.
std::vector<Band> split_into_bands(std::size_t stripe_count) {
  std::vector<Band> bands;
  for (std::size_t remaining_band_count = ceil_divide(stripe_count, kMaxBandVectorCount),
                   first_stripe = 0;
       remaining_band_count > 0; --remaining_band_count) {
    bands.push_back(
        {static_cast<Index>(first_stripe),
         static_cast<Index>(ceil_divide(stripe_count - first_stripe, remaining_band_count))});
    first_stripe += bands.back().vector_count;
  }
  return bands;
}
static_assert(get_repeat_count(kMaxBandVectorCount / 2, false) ==
                  get_repeat_count(kMaxBandVectorCount, false),
              "all bands of a plan must have one repeat count");

}  // namespace

template <class Score>
LanesTables<Score>::LanesTables(const FixedPointWeights& weights, const KernelKey& /*key*/)
    : emissions(weights.emissions.size()),
      transition_scores(weights.transition_scores.size()),
      plan{static_cast<Index>(weights.transition_scores.size()),
           weights.gapped,
           static_cast<Score>(weights.impossible_score),
           static_cast<Score>(weights.min_flank_sum),
           make_table_view(emissions),
           make_table_view(transition_scores)} {
  std::ranges::copy(weights.emissions, emissions.data());
  std::ranges::transform(weights.transition_scores, transition_scores.data(),
                         [](const TransitionScores<std::int32_t>& transitions) {
                           return TransitionScores<int>{
                               replicate_in_word<Score>(transitions.exit),
                               replicate_in_word<Score>(transitions.open_insertion),
                               replicate_in_word<Score>(transitions.extend_insertion),
                               replicate_in_word<Score>(transitions.open_deletion),
                               replicate_in_word<Score>(transitions.extend_deletion)};
                         });
}

template <class Score>
template <class Weight>
StripesTables<Score>::StripesTables(const ProfileWeights<Weight>& weights, const KernelKey& key)
    : lane_count(get_vector_bytes(key.isa) / sizeof(Score)),
      strip_count(
          key.layout == VectorLayout::pairs
              ? ceil_divide(weights.transition_scores.size() * sizeof(Score), kMaxStripBytes)
              : 1),
      stripe_count(ceil_divide(weights.transition_scores.size(), strip_count * lane_count)),
      emissions(kLetterCount * strip_count * stripe_count * lane_count),
      transition_scores(kTransitionScoreCount * strip_count * stripe_count * lane_count),
      deletion_prefix_sums(strip_count * stripe_count * lane_count),
      cross_lane_deletion_scores(count_cross_lane_vectors(static_cast<int>(lane_count)) *
                                 strip_count * lane_count),
      plan{static_cast<Index>(strip_count),
           static_cast<Index>(stripe_count),
           static_cast<Index>(stripe_count - 1),
           weights.gapped,
           static_cast<Score>(weights.impossible_score),
           static_cast<Score>(weights.max_relative_score),
           make_table_view(emissions),
           make_table_view(transition_scores),
           make_table_view(deletion_prefix_sums),
           make_table_view(cross_lane_deletion_scores)} {
  const Weight min_weight = weights.min_weight;
  const TransitionScores<Weight> padding{0, min_weight, min_weight, min_weight, min_weight};
  const auto clamp_sum = [&](double sum) {
    return static_cast<Score>(std::max<double>(sum, min_weight));
  };
  std::vector<double> extension_scores(deletion_prefix_sums.size());
  for (std::size_t node = 0; node < extension_scores.size(); ++node) {
    extension_scores[node] = node < weights.transition_scores.size()
                                 ? weights.transition_scores[node].extend_deletion
                                 : min_weight;
  }
  const DeletionScores deletions(extension_scores, stripe_count);
  // Float64 scores high-scoring hits, whose deletions span whole lanes, so it keeps the maximum.
  if constexpr (std::is_integral_v<Score>) {
    plan.eager_stripe_count =
        static_cast<Index>(deletions.choose_eager_stripe_count(strip_count, weights.scale));
  }

  for (std::size_t run = 0; run < strip_count * lane_count; ++run) {
    const std::size_t strip = run / lane_count;
    const std::size_t lane = run % lane_count;
    for (std::size_t stripe = 0; stripe < stripe_count; ++stripe) {
      const std::size_t node = run * stripe_count + stripe;
      const std::size_t vector_index = strip * stripe_count + stripe;
      const bool is_profile_node = node < weights.transition_scores.size();
      for (std::size_t code = 0; code < kLetterCount; ++code) {
        emissions[(code * strip_count * stripe_count + vector_index) * lane_count + lane] =
            static_cast<Score>(is_profile_node ? weights.emissions[node * kPaddedCodeCount + code]
                                               : min_weight);
      }
      const TransitionScores<Weight>& transitions =
          is_profile_node ? weights.transition_scores[node] : padding;
      Score* const column =
          &transition_scores[kTransitionScoreCount * vector_index * lane_count + lane];
      column[0] = static_cast<Score>(transitions.exit);
      column[lane_count] = static_cast<Score>(transitions.open_insertion);
      column[2 * lane_count] = static_cast<Score>(transitions.extend_insertion);
      column[3 * lane_count] = static_cast<Score>(transitions.open_deletion);
      column[4 * lane_count] = static_cast<Score>(transitions.extend_deletion);
      deletion_prefix_sums[vector_index * lane_count + lane] =
          clamp_sum(deletions.get_prefix_sum(node));
    }
    Score* const column =
        &cross_lane_deletion_scores[cross_lane_deletion_scores.size() / strip_count * strip + lane];
    column[0] =
        clamp_sum(deletions.get_max_prefix_sum(run * stripe_count + plan.eager_stripe_count));
    column[lane_count] = clamp_sum(deletions.sum_runs(run, 1));
    for (std::size_t shift = 1, row = 2; shift < lane_count; shift *= 2, ++row) {
      column[row * lane_count] =
          lane < shift ? plan.impossible_score : clamp_sum(deletions.sum_runs(run - shift, shift));
    }
  }
}

DiagonalsTables::DiagonalsTables(const MsvScores& scores, const KernelKey& key)
    : lane_count(get_vector_bytes(key.isa)),
      stripe_count(ceil_divide(scores.get_node_count() + 1, lane_count)),
      bands(split_into_bands(stripe_count)),
      // An odd number of vectors per row distributes the rows over the cache sets.
      row_size(
          ((get_repeat_count(static_cast<int>(bands[0].vector_count), is_large_profile(scores)) *
                stripe_count +
            bands[0].vector_count - 1) |
           1U) *
          lane_count),
      emissions(kLetterCount * row_size),
      plan{static_cast<Index>(stripe_count), make_table_view(bands), static_cast<Index>(row_size),
           is_large_profile(scores), make_table_view(emissions)} {
  const auto fill_rows = lane_count == 64   ? fill_diagonal_rows<64>
                         : lane_count == 32 ? fill_diagonal_rows<32>
                                            : fill_diagonal_rows<16>;
  fill_rows(scores, stripe_count, row_size, emissions.data());
}

template struct LanesTables<short>;
template struct LanesTables<int>;
template StripesTables<short>::StripesTables(const FixedPointWeights&, const KernelKey&);
template StripesTables<int>::StripesTables(const FixedPointWeights&, const KernelKey&);
template StripesTables<double>::StripesTables(const ProfileWeights<double>&, const KernelKey&);

}  // namespace vitgen::profile
