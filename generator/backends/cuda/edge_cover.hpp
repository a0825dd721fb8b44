// Partitions the edges into one slot, across all threads of a task, into groups that each compile
// to one term. The remaining edges are irregular, and the kernel reads them from a table.
#pragma once

#include <cstdint>
#include <vector>

#include "generator/backends/cuda/plan_types.hpp"

namespace vitgen::cuda {

/// An edge into the state that a thread owns in the slot. Node n belongs to thread n / slot_count.
struct ThreadEdge {
  Index thread_index = 0;
  Index source_node = 0;
  double cost = 0;
};

/// The edges of one term. A neighbor operand with a shift of 0 is a local operand.
struct EdgeGroup {
  Index operand_kind = kLocalOperand;
  /// The slot that is read, the node that is broadcast, or the index of the auxiliary state.
  Index source = 0;
  Index thread_shift = 0;
  std::vector<ThreadEdge> edges{};
};

struct SlotCover {
  std::vector<EdgeGroup> edge_groups{};
  /// Sorted by thread.
  std::vector<ThreadEdge> irregular_edges{};
};

class EdgeCoverBuilder {
 public:
  EdgeCoverBuilder(Index thread_count, Index slot_count);

  /// Returns the lowest-cost cover found. `edges` must be sorted by thread, and must not come from
  /// auxiliary states.
  SlotCover find_cover(const std::vector<ThreadEdge>& edges);

 private:
  [[nodiscard]] Index compute_group_key(const ThreadEdge& edge, Index operand_kind) const;
  /// Moves each group of `operand_kind` that has at least `min_edge_count` edges from
  /// cover.irregular_edges to cover.edge_groups.
  void extract_edge_groups(Index operand_kind, Index min_edge_count, SlotCover& cover);

  Index thread_count_;
  Index slot_count_;
  /// Indexed by group key. Between calls, all counts are 0 and all indices are kNoIndex.
  std::vector<Index> edge_counts_;
  std::vector<Index> group_indices_;
};

}  // namespace vitgen::cuda
