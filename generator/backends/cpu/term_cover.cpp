#include "generator/backends/cpu/term_cover.hpp"

#include <algorithm>
#include <array>
#include <iterator>

namespace vitgen {
namespace {

std::vector<int> compute_union(const std::vector<int>& a, const std::vector<int>& b) {
  std::vector<int> result;
  std::ranges::set_union(a, b, std::back_inserter(result));
  return result;
}

void sort_and_deduplicate(std::vector<int>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

struct EdgeEndpoints {
  int from;
  int to;
};

/// Greedily covers one vector's edges, with one kind of term at a time.
class CoverSolver {
 public:
  CoverSolver(std::uint32_t state_count, std::uint32_t lane_count, const TermCycles& cycles)
      : counts_(2 * std::size_t{state_count}),
        state_count_(static_cast<int>(state_count)),
        lane_count_(lane_count),
        cycles_(cycles) {}

  TermCover find_best_cover(const std::vector<EdgeEndpoints>& edges) {
    const std::uint32_t half_vector_threshold = std::max(2U, lane_count_ / 2);
    const std::uint32_t low_threshold = std::min(3U, half_vector_threshold);
    const std::uint32_t disabled_threshold = lane_count_ + 1;
    // Each strategy is the minimum edge count of a term in three phases: diagonals, broadcasts,
    // then diagonals again.
    const std::array<std::array<std::uint32_t, 3>, 3> strategies{
        {{disabled_threshold, half_vector_threshold, low_threshold},
         {half_vector_threshold, 2, low_threshold},
         {disabled_threshold, 2, disabled_threshold}}};
    TermCover best;
    for (const auto& thresholds : strategies) {
      TermCover cover;
      uncovered_edges_ = edges;
      extract_diagonals(thresholds[0], cover);
      extract_broadcasts(thresholds[1], cover);
      extract_diagonals(thresholds[2], cover);
      cover_remaining_edges(cover);
      if (&thresholds == strategies.data() ||
          cycles_.estimate_cover(cover) < cycles_.estimate_cover(best))
        best = std::move(cover);
      if (best.count_terms() * lane_count_ <= edges.size()) break;
    }
    sort_and_deduplicate(best.diagonals);
    sort_and_deduplicate(best.broadcasts);
    return best;
  }

 private:
  template <class KeyFunction>
  void extract_terms(std::uint32_t min_edge_count, std::vector<int>& terms, KeyFunction get_key) {
    if (min_edge_count > lane_count_) return;
    const auto get_count = [&](const EdgeEndpoints& edge) -> std::uint32_t& {
      return counts_[get_key(edge) + state_count_];
    };
    for (const EdgeEndpoints& edge : uncovered_edges_) {
      if (++get_count(edge) == min_edge_count) terms.push_back(get_key(edge));
    }
    scratch_edges_.clear();
    for (const EdgeEndpoints& edge : uncovered_edges_) {
      if (get_count(edge) < min_edge_count) scratch_edges_.push_back(edge);
    }
    for (const EdgeEndpoints& edge : uncovered_edges_) get_count(edge) = 0;
    uncovered_edges_.swap(scratch_edges_);
  }

  void extract_diagonals(std::uint32_t min_edge_count, TermCover& cover) {
    extract_terms(min_edge_count, cover.diagonals,
                  [](const EdgeEndpoints& edge) { return edge.from - edge.to; });
  }

  void extract_broadcasts(std::uint32_t min_edge_count, TermCover& cover) {
    extract_terms(min_edge_count, cover.broadcasts,
                  [](const EdgeEndpoints& edge) { return edge.from; });
  }

  /// Each gather covers one edge per target state; broadcasts cover the edges that remain.
  void cover_remaining_edges(TermCover& cover) {
    std::vector<std::size_t> edge_counts_by_depth;
    for (std::size_t i = 0, depth = 0; i < uncovered_edges_.size(); ++i) {
      depth = i > 0 && uncovered_edges_[i].to == uncovered_edges_[i - 1].to ? depth + 1 : 0;
      edge_counts_by_depth.resize(std::max(edge_counts_by_depth.size(), depth + 1));
      ++edge_counts_by_depth[depth];
    }
    while (cover.gather_count < edge_counts_by_depth.size() &&
           edge_counts_by_depth[cover.gather_count] * cycles_.broadcast > cycles_.gather) {
      ++cover.gather_count;
    }
    for (std::size_t i = 0, depth = 0; i < uncovered_edges_.size(); ++i) {
      depth = i > 0 && uncovered_edges_[i].to == uncovered_edges_[i - 1].to ? depth + 1 : 0;
      if (depth >= cover.gather_count) cover.broadcasts.push_back(uncovered_edges_[i].from);
    }
    sort_and_deduplicate(cover.broadcasts);
  }

  std::vector<std::uint32_t> counts_;
  std::vector<EdgeEndpoints> uncovered_edges_;
  std::vector<EdgeEndpoints> scratch_edges_;
  int state_count_;
  std::uint32_t lane_count_;
  TermCycles cycles_;
};

}  // namespace

std::size_t TermCover::count_terms() const {
  return diagonals.size() + broadcasts.size() + gather_count + from_auxiliary_states.size() +
         to_auxiliary_states.size();
}

TermCover merge_covers(const TermCover& a, const TermCover& b) {
  return {compute_union(a.diagonals, b.diagonals), compute_union(a.broadcasts, b.broadcasts),
          std::max(a.gather_count, b.gather_count),
          compute_union(a.from_auxiliary_states, b.from_auxiliary_states),
          compute_union(a.to_auxiliary_states, b.to_auxiliary_states)};
}

double TermCycles::estimate_cover(const TermCover& cover) const {
  const std::size_t broadcast_term_count = cover.broadcasts.size() +
                                           cover.from_auxiliary_states.size() +
                                           cover.to_auxiliary_states.size();
  return diagonal * cover.diagonals.size() + broadcast * broadcast_term_count +
         gather * cover.gather_count;
}

std::vector<TermCover> compute_vector_covers(const TransitionGraph& graph, std::uint32_t lane_count,
                                             const TermCycles& cycles) {
  const auto state_count = static_cast<int>(graph.size());
  CoverSolver solver(graph.size(), lane_count, cycles);
  std::vector<TermCover> covers;
  std::vector<EdgeEndpoints> edges;
  for (int first_state = 0; first_state < state_count;
       first_state += static_cast<int>(lane_count)) {
    edges.clear();
    std::vector<int> auxiliary_indices;
    for (int to = first_state; to < std::min<int>(state_count, first_state + lane_count); ++to) {
      for (const IncomingEdge& incoming_edge : graph.incoming_edges[to]) {
        const auto from = static_cast<int>(incoming_edge.from);
        if (from < state_count) {
          edges.push_back({from, to});
        } else {
          auxiliary_indices.push_back(from - state_count);
        }
      }
    }
    sort_and_deduplicate(auxiliary_indices);
    covers.push_back(solver.find_best_cover(edges));
    // A vector without incoming edges still needs one term, whose weights are the saturation cost.
    if (edges.empty() && auxiliary_indices.empty()) covers.back().broadcasts.push_back(first_state);
    covers.back().from_auxiliary_states = std::move(auxiliary_indices);
  }
  for (int auxiliary_index = 0; auxiliary_index < static_cast<int>(graph.auxiliary_edges.size());
       ++auxiliary_index) {
    for (const IncomingEdge& incoming_edge : graph.auxiliary_edges[auxiliary_index]) {
      std::vector<int>& auxiliary_targets =
          covers[incoming_edge.from / lane_count].to_auxiliary_states;
      if (auxiliary_targets.empty() || auxiliary_targets.back() != auxiliary_index)
        auxiliary_targets.push_back(auxiliary_index);
    }
  }
  return covers;
}

}  // namespace vitgen
