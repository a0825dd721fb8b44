#include "generator/backends/cpu/segments.hpp"

#include <algorithm>
#include "runtime/support/cancellation_scope.hpp"

namespace vitgen {
namespace {

/// The maximum ratio of a tile's cycles to those of its vectors taken separately. A wide tile
/// amortizes each term's overhead and hides its latency, which justifies some unused lanes.
constexpr double kMaxTileOverhead = 1.4;
constexpr double kMaxWidestTileOverhead = 1.05;

std::optional<std::size_t> find_index(const std::vector<int>& set, int value) {
  const auto found = std::ranges::lower_bound(set, value);
  if (found == set.end() || *found != value) return std::nullopt;
  return found - set.begin();
}

/// Returns whether the diagonals of `tile` read at most one guard vector beyond each end of a row.
bool is_within_row_bounds(const SegmentLayout& tile, std::uint32_t lane_count,
                          std::size_t row_vector_count) {
  if (tile.cover.diagonals.empty()) return true;
  const auto vector_width = static_cast<std::int64_t>(lane_count);
  const std::int64_t min_position = tile.first_vector * vector_width + tile.cover.diagonals.front();
  const std::int64_t max_position =
      (tile.first_vector + tile.tile_width - 1) * vector_width + tile.cover.diagonals.back();
  return min_position >= -vector_width &&
         max_position < static_cast<std::int64_t>(row_vector_count) * vector_width;
}

SegmentLayout find_widest_tile(const std::vector<TermCover>& covers, std::uint32_t first_vector,
                               std::uint32_t lane_count, const TermCycles& cycles) {
  for (const std::uint32_t width : {kMaxTileWidth, 4U, 2U}) {
    if (first_vector + width > covers.size()) continue;
    SegmentLayout tile{first_vector, width, width, false, covers[first_vector], {}};
    double untiled_cycles = cycles.estimate_cover(covers[first_vector]);
    for (std::uint32_t vector_index = first_vector + 1; vector_index < first_vector + width;
         ++vector_index) {
      if (covers[vector_index] != tile.cover)
        tile.cover = merge_covers(tile.cover, covers[vector_index]);
      untiled_cycles += cycles.estimate_cover(covers[vector_index]);
    }
    if (width * cycles.estimate_cover(tile.cover) <=
            (width == kMaxTileWidth ? kMaxWidestTileOverhead : kMaxTileOverhead) * untiled_cycles &&
        is_within_row_bounds(tile, lane_count, covers.size())) {
      return tile;
    }
  }
  return {first_vector, 1, 1, false, covers[first_vector], {}};
}

/// Stores each incoming edge of state `to` in exactly one term: a broadcast, a diagonal or a
/// gather.
void assign_edges_to_terms(const TransitionGraph& graph, std::uint32_t to, std::size_t lane,
                           SegmentLayout& tile) {
  const TermCover& cover = tile.cover;
  const std::size_t broadcast_offset = cover.diagonals.size();
  const std::size_t gather_offset = broadcast_offset + cover.broadcasts.size();
  const std::size_t auxiliary_offset = gather_offset + cover.gather_count;
  std::size_t used_gather_count = 0;
  for (const IncomingEdge& edge : graph.incoming_edges[to]) {
    const WeightSlot slot{edge.from, to, edge.cost};
    const auto from = static_cast<int>(edge.from);
    if (edge.from >= graph.size()) {
      const int auxiliary_index = from - static_cast<int>(graph.size());
      tile.weights[auxiliary_offset +
                   find_index(cover.from_auxiliary_states, auxiliary_index).value()]
          .slots[lane] = slot;
      continue;
    }
    const auto diagonal = find_index(cover.diagonals, from - static_cast<int>(to));
    const auto broadcast = find_index(cover.broadcasts, from);
    const std::size_t term_index = broadcast  ? broadcast_offset + *broadcast
                                   : diagonal ? *diagonal
                                              : gather_offset + used_gather_count++;
    tile.weights[term_index].slots[lane] = slot;
  }
}

void add_weights(const TransitionGraph& graph, const Arithmetic& arithmetic,
                 std::uint32_t lane_count, SegmentLayout& tile) {
  const std::uint32_t begin = tile.first_vector * lane_count;
  const std::uint32_t end = std::min(graph.size(), begin + tile.tile_width * lane_count);
  tile.is_padded = end - begin < tile.tile_width * lane_count;
  tile.weights.assign(
      tile.cover.count_terms(),
      {std::vector<WeightSlot>(std::size_t{tile.tile_width} * lane_count,
                               {kNoState, kNoState, arithmetic.get_saturation_cost()}),
       {}});
  for (std::uint32_t to = begin; to < end; ++to) assign_edges_to_terms(graph, to, to - begin, tile);

  std::size_t term_index = tile.cover.count_terms() - tile.cover.to_auxiliary_states.size();
  for (const int auxiliary_index : tile.cover.to_auxiliary_states) {
    const std::vector<IncomingEdge>& edges = graph.auxiliary_edges[auxiliary_index];
    for (auto edge = std::ranges::lower_bound(edges, begin, {}, &IncomingEdge::from);
         edge != edges.end() && edge->from < end; ++edge) {
      tile.weights[term_index].slots[edge->from - begin] = {edge->from, kNoState, edge->cost};
    }
    ++term_index;
  }
  // A uniform weight is a constant of the code, and sum-product code has none.
  if (arithmetic.is_sum_product()) return;
  for (TermWeights& weights : tile.weights) {
    const double cost = weights.slots.front().cost;
    if (std::ranges::all_of(weights.slots,
                            [&](const WeightSlot& slot) { return slot.cost == cost; })) {
      weights.uniform_cost = cost;
    }
  }
}

bool can_extend_segment(const SegmentLayout& segment, const SegmentLayout& tile) {
  return segment.tile_width == tile.tile_width && !tile.is_padded && segment.cover == tile.cover &&
         std::ranges::equal(segment.weights, tile.weights, {}, &TermWeights::uniform_cost,
                            &TermWeights::uniform_cost);
}

/// Clears `uniform_cost` of all diagonal terms if weights that are equal by coincidence along a
/// chain would split it into many short segments.
void clear_fragmenting_uniform_flags(std::vector<SegmentLayout>& tiles) {
  std::size_t split_count = 0;
  for (std::size_t i = 1; i < tiles.size(); ++i) {
    if (tiles[i].cover == tiles[i - 1].cover && !can_extend_segment(tiles[i - 1], tiles[i]))
      ++split_count;
  }
  if (split_count <= 2) return;
  for (SegmentLayout& tile : tiles) {
    for (std::size_t term_index = 0; term_index < tile.cover.diagonals.size(); ++term_index)
      tile.weights[term_index].uniform_cost.reset();
  }
}

}  // namespace

std::vector<SegmentLayout> find_segments(const TransitionGraph& graph, const Arithmetic& arithmetic,
                                         std::uint32_t lane_count, const TermCycles& cycles) {
  CancellationScope::poll_cancellation();
  const std::vector<TermCover> covers = compute_vector_covers(graph, lane_count, cycles);
  std::vector<SegmentLayout> tiles;
  for (std::uint32_t first_vector = 0; first_vector < covers.size();
       first_vector += tiles.back().tile_width) {
    CancellationScope::poll_cancellation();
    tiles.push_back(find_widest_tile(covers, first_vector, lane_count, cycles));
    add_weights(graph, arithmetic, lane_count, tiles.back());
  }
  clear_fragmenting_uniform_flags(tiles);

  std::vector<SegmentLayout> segments;
  for (SegmentLayout& tile : tiles) {
    if (segments.empty() || !can_extend_segment(segments.back(), tile)) {
      segments.push_back(std::move(tile));
      continue;
    }
    SegmentLayout& segment = segments.back();
    segment.vector_count += tile.vector_count;
    CancellationScope::poll_cancellation();
    for (std::size_t term_index = 0; term_index < tile.weights.size(); ++term_index) {
      std::vector<WeightSlot>& slots = segment.weights[term_index].slots;
      slots.insert(slots.end(), tile.weights[term_index].slots.begin(),
                   tile.weights[term_index].slots.end());
    }
  }
  return segments;
}

}  // namespace vitgen
