// The weights in each kernel's memory layout. Each `plan` points into the tables of the struct that
// contains it, so these structs must not be copied or moved.
#pragma once

#include <cstddef>
#include <vector>

#include "runtime/profile/weights.hpp"
#include "runtime/support/aligned_memory.hpp"

namespace vitgen::profile {

template <class Score>
struct LanesTables {
  LanesTables(const FixedPointWeights& weights, const KernelKey& key);

  AlignedVector<Score> emissions;
  AlignedVector<TransitionScores<int>> transition_scores;
  LanesPlan<Score> plan;
};

template <class Score>
struct StripesTables {
  template <class Weight>
  StripesTables(const ProfileWeights<Weight>& weights, const KernelKey& key);

  std::size_t lane_count;
  std::size_t strip_count;
  std::size_t stripe_count;
  AlignedVector<Score> emissions;
  AlignedVector<Score> transition_scores;
  AlignedVector<Score> deletion_prefix_sums;
  AlignedVector<Score> cross_lane_deletion_scores;
  StripesPlan<Score> plan;
};

struct DiagonalsTables {
  DiagonalsTables(const MsvScores& scores, const KernelKey& key);

  std::size_t lane_count;
  std::size_t stripe_count;
  std::vector<Band> bands;
  std::size_t row_size;
  AlignedVector<signed char> emissions;
  DiagonalsPlan plan;
};

}  // namespace vitgen::profile
