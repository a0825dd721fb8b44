// Covers the incoming edges of each vector of states with terms of the rows kernel.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "generator/ir/transition_graph.hpp"

namespace vitgen {

/// The set of terms that computes one vector of a row. Each list is sorted and has no duplicates.
struct TermCover {
  /// Diagonal offsets: source index minus target index.
  std::vector<int> diagonals;
  /// The source node of each broadcast.
  std::vector<int> broadcasts;
  std::size_t gather_count = 0;
  std::vector<int> from_auxiliary_states;
  std::vector<int> to_auxiliary_states;

  bool operator==(const TermCover&) const = default;
  [[nodiscard]] std::size_t count_terms() const;
};

TermCover merge_covers(const TermCover& a, const TermCover& b);

/// The estimated cycles of each kind of term, for one vector.
struct TermCycles {
  double diagonal;
  double broadcast;
  double gather;

  [[nodiscard]] double estimate_cover(const TermCover& cover) const;
};

/// Returns, for each vector of `lane_count` states, the lowest-cost cover that the heuristic finds.
std::vector<TermCover> compute_vector_covers(const TransitionGraph& graph, std::uint32_t lane_count,
                                             const TermCycles& cycles);

}  // namespace vitgen
