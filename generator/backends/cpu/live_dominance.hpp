// Exact dominance pruning. With b the best state of a step, source i is on no best path if
//   cost[i] - cost[b] > gap(b, i) = max over edges (i, j) of (T[b][j] - T[i][j]).
#pragma once

#include <vector>

#include "generator/ir/weighted_model.hpp"

namespace vitgen {

/// The dominance tables of LivePlan, with unpadded rows of `state_count` elements:
///   gap(b, i) = best_state_gaps[b] + source_gaps[(has_shared_row ? 0 : b) * state_count + i].
struct DominanceTable {
  std::vector<double> best_state_gaps;
  std::vector<double> source_gaps;
  bool has_shared_row = false;
};

/// Computes the gaps in bits, with a small margin so that a pruned state cannot tie with the best.
class DominanceFinder {
 public:
  /// `costs` must outlive the finder.
  explicit DominanceFinder(const WeightedModel& costs);

  /// Returns gap(best_state, i) for each state i: infinity if i has a target that `best_state`
  /// lacks, and -infinity if i has no outgoing edge. It takes one pass over the edges.
  [[nodiscard]] std::vector<double> compute_gaps(State best_state) const;

  /// Returns the gaps for every choice of best state.
  [[nodiscard]] DominanceTable compute_table() const;

  /// Returns the minimum incoming edge cost of each state.
  [[nodiscard]] const std::vector<double>& get_min_incoming_costs() const {
    return min_incoming_costs_;
  }

 private:
  [[nodiscard]] DominanceTable compute_bounds() const;

  const WeightedModel& costs_;
  std::vector<double> min_incoming_costs_;
  /// Upper bounds on the gaps, used if the exact table would take too much time or memory.
  DominanceTable bounds_;
};

}  // namespace vitgen
