#include "generator/backends/cuda/thread_layout.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "generator/backends/cuda/edge_cover.hpp"

namespace vitgen::cuda {
namespace {

/// With more terms than this in a thread with few states, one accumulator would make the step
/// latency-bound on the dependent minima.
constexpr std::size_t kMaxSingleAccumulatorTerms = 16;
/// A thread's slots are interleaved in batches of this many terms. Values that all slots read from
/// the exchange buffer then have short live ranges; one slot at a time would spill registers.
constexpr std::size_t kTermBatchSize = 16;

class ThreadLayoutBuilder {
 public:
  ThreadLayoutBuilder(const TransitionGraph& graph, Index thread_count, double saturation_cost)
      : graph_(graph), saturation_cost_(saturation_cost) {
    layout_.thread_count = thread_count;
    layout_.slot_count = static_cast<Index>(ceil_divide(graph.size(), thread_count));
    const auto warp_partial_count =
        thread_count > kWarpSize ? (graph.auxiliary_edges.size() + 1) * (thread_count / kWarpSize)
                                 : 0;
    layout_.exchange_size = static_cast<Index>(round_up(warp_partial_count, 4));
    exchange_offsets_.assign(layout_.slot_count, kNoIndex);
  }

  ThreadLayout build_layout(bool uses_terms) && {
    for (const auto& edges : graph_.auxiliary_edges) add_auxiliary_state(edges);
    EdgeCoverBuilder cover_builder(layout_.thread_count, layout_.slot_count);
    std::vector<SlotCover> covers;
    std::size_t max_group_count = 1;
    for (Index slot = 0; slot < layout_.slot_count; ++slot) {
      covers.push_back(cover_slot(slot, uses_terms ? &cover_builder : nullptr));
      max_group_count = std::max(max_group_count, covers.back().edge_groups.size());
    }
    const std::size_t batch_size =
        layout_.thread_count > 1 && layout_.slot_count > 1 ? kTermBatchSize : max_group_count;
    for (std::size_t first = 0; first < max_group_count; first += batch_size) {
      for (Index slot = 0; slot < layout_.slot_count; ++slot)
        add_target(slot, covers[slot], first, batch_size);
    }
    return std::move(layout_);
  }

 private:
  void add_auxiliary_state(const std::vector<IncomingEdge>& edges) {
    std::map<Index, EdgeGroup> groups_by_slot;
    for (const IncomingEdge& edge : edges) {
      const Index slot = edge.from % layout_.slot_count;
      groups_by_slot.try_emplace(slot, EdgeGroup{kLocalOperand, slot})
          .first->second.edges.push_back({edge.from / layout_.slot_count, edge.from, edge.cost});
    }
    const auto index = static_cast<Index>(layout_.auxiliary_states.size());
    ThreadLayout::Target& auxiliary_state =
        layout_.auxiliary_states.emplace_back(ThreadLayout::Target{.index = index});
    for (const auto& [slot, edge_group] : groups_by_slot)
      auxiliary_state.terms.push_back(create_term(edge_group, slot));
  }

  SlotCover cover_slot(Index slot, EdgeCoverBuilder* cover_builder) const {
    std::vector<ThreadEdge> edges;
    std::map<Index, EdgeGroup> auxiliary_groups;
    for (Index thread_index = 0; thread_index < count_states_in_slot(slot); ++thread_index) {
      for (const IncomingEdge& edge :
           graph_.incoming_edges[thread_index * layout_.slot_count + slot]) {
        const Index auxiliary_index = edge.from - graph_.size();
        auto& destination_edges =
            edge.from < graph_.size()
                ? edges
                : auxiliary_groups
                      .try_emplace(auxiliary_index, EdgeGroup{kAuxiliaryOperand, auxiliary_index})
                      .first->second.edges;
        destination_edges.push_back({thread_index, edge.from, edge.cost});
      }
    }
    SlotCover cover = cover_builder != nullptr ? cover_builder->find_cover(edges)
                                               : SlotCover{.irregular_edges = edges};
    for (auto& [auxiliary_index, edge_group] : auxiliary_groups)
      cover.edge_groups.push_back(std::move(edge_group));
    // Terms shared by many slots come first, so the compiler can eliminate common subexpressions.
    std::ranges::sort(cover.edge_groups, {}, [](const EdgeGroup& edge_group) {
      return std::tuple(edge_group.operand_kind == kLocalOperand, edge_group.operand_kind,
                        edge_group.thread_shift, edge_group.source);
    });
    return cover;
  }

  /// Adds a target for up to `count` of the slot's edge groups, starting at index `first`.
  void add_target(Index slot, const SlotCover& cover, std::size_t first, std::size_t count) {
    if (first > 0 && first >= cover.edge_groups.size()) return;
    const std::size_t last = std::min(first + count, cover.edge_groups.size());
    ThreadLayout::Target target{.index = slot, .is_continuation = first > 0};
    const bool uses_two_accumulators =
        layout_.slot_count <= 2 && last - first > kMaxSingleAccumulatorTerms;
    for (std::size_t group_index = first; group_index < last; ++group_index) {
      target.terms.push_back(create_term(cover.edge_groups[group_index], slot));
      target.terms.back().accumulator_index = uses_two_accumulators ? target.terms.size() % 2 : 0;
    }
    if (first == 0 && !cover.irregular_edges.empty())
      target.irregular_range_index = add_irregular_edges(cover.irregular_edges);
    layout_.targets.push_back(std::move(target));
  }

  /// The number of leading threads that own a state in `slot`. In the others the slot is padding
  /// with impossible emissions, so the weights of its incoming and outgoing edges do not matter.
  [[nodiscard]] Index count_states_in_slot(Index slot) const {
    return static_cast<Index>(ceil_divide(graph_.size() - slot, layout_.slot_count));
  }

  BasicTerm<double> create_term(const EdgeGroup& edge_group, Index slot) {
    const double cost = edge_group.edges.front().cost;
    BasicTerm<double> term{
        edge_group.operand_kind, edge_group.source, edge_group.thread_shift, 0, kNoIndex, cost};
    if (edge_group.operand_kind == kBroadcastOperand) term.source = share_node(edge_group.source);
    if (edge_group.operand_kind == kNeighborOperand) term.source = share_slot(edge_group.source);
    const auto has_same_cost = [&](const ThreadEdge& edge) { return edge.cost == cost; };
    if (edge_group.edges.size() == count_states_in_slot(slot) &&
        std::ranges::all_of(edge_group.edges, has_same_cost)) {
      return term;
    }
    term.weight_index = layout_.get_weight_count();
    const std::size_t first = layout_.weights.size();
    layout_.weights.resize(first + layout_.thread_count, saturation_cost_);
    for (const ThreadEdge& edge : edge_group.edges)
      layout_.weights[first + edge.thread_index] = edge.cost;
    return term;
  }

  Index share_slot(Index slot) {
    if (exchange_offsets_[slot] == kNoIndex) {
      exchange_offsets_[slot] = layout_.exchange_size;
      layout_.shared_slots.push_back({slot, layout_.exchange_size});
      layout_.exchange_size += layout_.thread_count;
    }
    return exchange_offsets_[slot];
  }

  Index share_node(Index node) {
    return share_slot(node % layout_.slot_count) + node / layout_.slot_count;
  }

  /// Pads each warp's irregular edges to the largest edge count among its threads (ELL format).
  Index add_irregular_edges(const std::vector<ThreadEdge>& irregular_edges) {
    if (layout_.irregular_edge_offsets.empty()) layout_.irregular_edge_offsets.push_back(0);
    const auto first_warp = static_cast<Index>(layout_.irregular_edge_offsets.size() - 1);
    const Index padding = share_node(irregular_edges.front().source_node);
    auto edge = irregular_edges.begin();
    for (Index warp = 0; warp < layout_.thread_count / kWarpSize; ++warp) {
      const std::size_t first = layout_.irregular_edge_sources.size();
      for (std::size_t depth = 0;
           edge != irregular_edges.end() && edge->thread_index / kWarpSize == warp; ++edge) {
        depth = edge != irregular_edges.begin() && edge->thread_index == edge[-1].thread_index
                    ? depth + 1
                    : 0;
        const std::size_t size =
            std::max(layout_.irregular_edge_sources.size(), first + (depth + 1) * kWarpSize);
        layout_.irregular_edge_sources.resize(size, padding);
        layout_.irregular_edge_weights.resize(size, saturation_cost_);
        const std::size_t index = first + depth * kWarpSize + edge->thread_index % kWarpSize;
        layout_.irregular_edge_sources[index] = share_node(edge->source_node);
        layout_.irregular_edge_weights[index] = edge->cost;
      }
      layout_.irregular_edge_offsets.push_back(
          static_cast<Index>(layout_.irregular_edge_sources.size()));
    }
    return first_warp;
  }

  const TransitionGraph& graph_;
  double saturation_cost_;
  ThreadLayout layout_;
  /// For each slot, its offset in the exchange buffer, or kNoIndex if it is not shared.
  std::vector<Index> exchange_offsets_;
};

}  // namespace

std::size_t ThreadLayout::count_terms() const {
  std::size_t count = 0;
  for (const Target& auxiliary_state : auxiliary_states) count += auxiliary_state.terms.size();
  for (const Target& target : targets) count += target.terms.size();
  return count;
}

ThreadLayout build_thread_layout(const TransitionGraph& graph, Index thread_count, bool uses_terms,
                                 double saturation_cost) {
  return ThreadLayoutBuilder(graph, thread_count, saturation_cost).build_layout(uses_terms);
}

}  // namespace vitgen::cuda
