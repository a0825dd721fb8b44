#include "generator/backends/cpu/live_dominance.hpp"

#include <algorithm>
#include <cstddef>

#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

/// In bits. It is far above the float64 rounding error of costs of thousands of bits.
constexpr double kGapMargin = 0x1p-20;
/// The exact table takes state count * edge count operations, and 8 bytes per pair of states.
constexpr std::size_t kMaxExactOperations = std::size_t{1} << 26;
constexpr std::size_t kMaxExactStates = 1024;

}  // namespace

DominanceFinder::DominanceFinder(const WeightedModel& costs)
    : costs_(costs), min_incoming_costs_(costs.compute_min_incoming_costs()) {
  if (costs.state_count > kMaxExactStates ||
      costs.state_count * costs.edge_cost.size() > kMaxExactOperations) {
    bounds_ = compute_bounds();
  }
}

// With m[j] the minimum incoming edge cost of j,
//   T[b][j] - T[i][j] <= max over j of (T[b][j] - m[j]) - min over j of (T[i][j] - m[j]),
// which needs only one value per best state b and one per source i.
DominanceTable DominanceFinder::compute_bounds() const {
  DominanceTable result{.best_state_gaps = std::vector(costs_.state_count, kGapMargin),
                        .source_gaps = std::vector(costs_.state_count, -kInfinity),
                        .has_shared_row = true};
  std::vector<State> outdegrees(costs_.state_count);
  State target_state_count = 0;
  for (State to = 0; to < costs_.state_count; ++to) {
    if (min_incoming_costs_[to] < kInfinity) ++target_state_count;
    for (auto edge_index = costs_.edge_offsets[to]; edge_index < costs_.edge_offsets[to + 1];
         ++edge_index) {
      const State from = costs_.edge_source[edge_index];
      const double excess = costs_.edge_cost[edge_index] - min_incoming_costs_[to];
      result.best_state_gaps[from] = std::max(result.best_state_gaps[from], excess + kGapMargin);
      result.source_gaps[from] = std::max(result.source_gaps[from], -excess);
      ++outdegrees[from];
    }
  }
  for (State best_state = 0; best_state < costs_.state_count; ++best_state) {
    // Finite, so that adding the -infinity of a source without edges does not produce NaN.
    if (outdegrees[best_state] < target_state_count)
      result.best_state_gaps[best_state] = std::numeric_limits<double>::max();
  }
  return result;
}

std::vector<double> DominanceFinder::compute_gaps(State best_state) const {
  if (bounds_.has_shared_row) {
    std::vector<double> result = bounds_.source_gaps;
    for (double& gap : result) gap += bounds_.best_state_gaps[best_state];
    return result;
  }
  std::vector<double> result(costs_.state_count, -kInfinity);
  const auto sources = costs_.edge_source.begin();
  for (State to = 0; to < costs_.state_count; ++to) {
    const auto first = costs_.edge_offsets[to];
    const auto last = costs_.edge_offsets[to + 1];
    const auto found = std::lower_bound(sources + first, sources + last, best_state);
    const bool has_edge = found != sources + last && *found == best_state;
    const double best_state_edge_cost =
        has_edge ? costs_.edge_cost[found - sources] + kGapMargin : kInfinity;
    for (auto edge_index = first; edge_index < last; ++edge_index) {
      double& gap = result[costs_.edge_source[edge_index]];
      gap = std::max(gap, best_state_edge_cost - costs_.edge_cost[edge_index]);
    }
  }
  return result;
}

DominanceTable DominanceFinder::compute_table() const {
  if (bounds_.has_shared_row) return bounds_;
  DominanceTable result{.best_state_gaps = std::vector(costs_.state_count, 0.0), .source_gaps = {}};
  for (State best_state = 0; best_state < costs_.state_count; ++best_state) {
    const std::vector<double> row = compute_gaps(best_state);
    result.source_gaps.insert(result.source_gaps.end(), row.begin(), row.end());
  }
  return result;
}

}  // namespace vitgen
