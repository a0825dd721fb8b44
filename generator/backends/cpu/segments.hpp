// Partitions a row into segments: runs of consecutive vectors that have the same terms.
#pragma once

#include <optional>
#include <vector>

#include "generator/backends/cpu/table_weights.hpp"
#include "generator/backends/cpu/term_cover.hpp"

namespace vitgen {

inline constexpr std::uint32_t kMaxTileWidth = 8;

struct TermWeights {
  /// One element for each lane of each vector of the segment.
  std::vector<WeightSlot> slots;
  /// Set if all `slots` have the same cost.
  std::optional<double> uniform_cost;
};

/// A segment before its tables are built. Vector indices start at the first state and exclude the
/// guard vector.
struct SegmentLayout {
  std::uint32_t first_vector = 0;
  std::uint32_t vector_count = 0;
  std::uint32_t tile_width = 1;
  /// Whether the last vector has lanes beyond the last state.
  bool is_padded = false;
  TermCover cover;
  /// One element for each term, in the order of TermCover's members.
  std::vector<TermWeights> weights;
};

std::vector<SegmentLayout> find_segments(const TransitionGraph& graph, const Arithmetic& arithmetic,
                                         std::uint32_t lane_count, const TermCycles& cycles);

}  // namespace vitgen
