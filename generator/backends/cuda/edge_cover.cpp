#include "generator/backends/cuda/edge_cover.hpp"

#include <algorithm>
#include <utility>

namespace vitgen::cuda {
namespace {

/// An approximate instruction count. Broadcasts from adjacent nodes share a load.
double estimate_cover_cost(const SlotCover& cover) {
  double cost = 0;
  for (const EdgeGroup& edge_group : cover.edge_groups) {
    cost += edge_group.operand_kind == kLocalOperand       ? 1
            : edge_group.operand_kind == kBroadcastOperand ? 1.5
                                                           : 2.5;
  }
  Index max_depth = 0;
  for (Index i = 0, depth = 0; i < cover.irregular_edges.size(); ++i) {
    depth =
        i > 0 && cover.irregular_edges[i].thread_index == cover.irregular_edges[i - 1].thread_index
            ? depth + 1
            : 1;
    max_depth = std::max(max_depth, depth);
  }
  return cost + (max_depth == 0 ? 0 : 12 + 7.0 * max_depth);
}

}  // namespace

EdgeCoverBuilder::EdgeCoverBuilder(Index thread_count, Index slot_count)
    : thread_count_(thread_count),
      slot_count_(slot_count),
      edge_counts_(std::size_t{thread_count} * slot_count, 0),
      group_indices_(edge_counts_.size(), kNoIndex) {}

SlotCover EdgeCoverBuilder::find_cover(const std::vector<ThreadEdge>& edges) {
  SlotCover best{.irregular_edges = edges};
  if (thread_count_ == 1) {
    extract_edge_groups(kNeighborOperand, 1, best);
    return best;
  }
  const Index active_thread_count =
      edges.empty() ? 0 : edges.back().thread_index - edges.front().thread_index + 1;
  const Index min_group_size = std::max(2U, active_thread_count / 3);
  // A dense block also matches neighbor terms, and a wide band also matches broadcast terms, so
  // both extraction orders are tried.
  for (const auto& [first_kind, second_kind] :
       {std::pair(kBroadcastOperand, kNeighborOperand), {kNeighborOperand, kBroadcastOperand}}) {
    SlotCover partial_cover{.irregular_edges = edges};
    extract_edge_groups(first_kind, min_group_size, partial_cover);
    extract_edge_groups(second_kind, min_group_size, partial_cover);
    for (const Index operand_kind : {kNeighborOperand, kBroadcastOperand}) {
      if (partial_cover.irregular_edges.empty()) break;
      SlotCover complete_cover = partial_cover;
      extract_edge_groups(operand_kind, 1, complete_cover);
      if (estimate_cover_cost(complete_cover) < estimate_cover_cost(best))
        best = std::move(complete_cover);
    }
    if (estimate_cover_cost(partial_cover) < estimate_cover_cost(best))
      best = std::move(partial_cover);
  }
  return best;
}

Index EdgeCoverBuilder::compute_group_key(const ThreadEdge& edge, Index operand_kind) const {
  if (operand_kind == kBroadcastOperand) return edge.source_node;
  const Index thread_shift =
      (edge.source_node / slot_count_ + thread_count_ - edge.thread_index) % thread_count_;
  return thread_shift * slot_count_ + edge.source_node % slot_count_;
}

void EdgeCoverBuilder::extract_edge_groups(Index operand_kind, Index min_edge_count,
                                           SlotCover& cover) {
  const std::vector<ThreadEdge> edges = std::exchange(cover.irregular_edges, {});
  for (const ThreadEdge& edge : edges) ++edge_counts_[compute_group_key(edge, operand_kind)];
  for (const ThreadEdge& edge : edges) {
    const Index key = compute_group_key(edge, operand_kind);
    if (edge_counts_[key] < min_edge_count) {
      cover.irregular_edges.push_back(edge);
      continue;
    }
    if (group_indices_[key] == kNoIndex) {
      group_indices_[key] = static_cast<Index>(cover.edge_groups.size());
      cover.edge_groups.push_back(
          operand_kind == kBroadcastOperand ? EdgeGroup{kBroadcastOperand, key}
          : key < slot_count_ ? EdgeGroup{kLocalOperand, key}
                              : EdgeGroup{kNeighborOperand, key % slot_count_, key / slot_count_});
    }
    cover.edge_groups[group_indices_[key]].edges.push_back(edge);
  }
  for (const ThreadEdge& edge : edges) {
    edge_counts_[compute_group_key(edge, operand_kind)] = 0;
    group_indices_[compute_group_key(edge, operand_kind)] = kNoIndex;
  }
}

}  // namespace vitgen::cuda
