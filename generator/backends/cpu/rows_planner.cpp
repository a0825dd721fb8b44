// Plans the rows kernel: evaluates alternative layouts of a model and selects the fastest.
#include "generator/backends/cpu/rows_planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "generator/backends/cpu/band_biases.hpp"

namespace vitgen {
namespace {

/// An emission table above this size stays sparse if it is mostly empty, and the runtime expands
/// one row of it per step.
constexpr double kMaxDenseEmissionBytes = 8e6;
/// Up to this state count, the latency of an auxiliary state may outweigh the terms that it saves.
constexpr std::uint32_t kSmallModelStateCount = 64;
/// With more auxiliary states than this, one dense block may be faster than factoring each state.
constexpr std::size_t kAuxiliaryStateThreshold = 8;
/// Above this state count, layout is slow, so a new order is evaluated only if locality improves.
constexpr std::uint32_t kLargeModelStateCount = 10000;

constexpr std::size_t kMaxUnrolledEdges = 300;
constexpr std::size_t kMaxUnrolledSegments = 32;
/// A gather is one statement but two loads per lane, so a plan that gathers more positions than
/// this is limited to kGatherUnrollingBudget statements.
constexpr double kGatherPositionThreshold = 1024;
constexpr std::size_t kGatherUnrollingBudget = 100;
/// With fewer vectors, too large a fraction of them would be at stripe boundaries.
constexpr std::uint32_t kMinStripedVectors = 10;

TermCycles estimate_term_cycles(const PlanningContext& context, const TransitionGraph& graph) {
  const double lane_count = context.target.get_lane_count();
  const bool fits_permute = graph.size() <= context.get_max_permute_length();
  // Broadcasts of one or two edges each quickly exceed the unrolling limit, and then cost 4 loads.
  const bool is_sparse = static_cast<double>(graph.count_edges()) < 16.0 * graph.size();
  const double broadcast_cycles = is_sparse && graph.count_edges() > kMaxUnrolledEdges ? 2.4 : 0.7;
  return {.diagonal = 1.0,
          .broadcast = broadcast_cycles,
          .gather = fits_permute ? 1.1 : 1.4 * lane_count};
}

/// Term counts summed over all vectors of a row.
struct TermTotals {
  double diagonal_count = 0;
  /// The diagonals whose offset is not a multiple of the lane count.
  double shuffle_count = 0;
  double broadcast_count = 0;
  double gather_count = 0;
  double auxiliary_term_count = 0;
  double weight_vector_count = 0;
  double max_term_count = 0;
  /// A tile loads each broadcast's source once and, if it is not unrolled, also the term's fields.
  double source_load_count = 0;

  [[nodiscard]] double count_terms() const {
    return diagonal_count + broadcast_count + gather_count + auxiliary_term_count;
  }
};

TermTotals compute_term_totals(const PlanningContext& context, const RowsLayout& layout) {
  const auto lane_count = static_cast<int>(context.target.get_lane_count());
  TermTotals totals;
  const bool is_looped = layout.graph.count_edges() > kMaxUnrolledEdges;
  for (const SegmentLayout& segment : layout.segments) {
    const TermCover& cover = segment.cover;
    const double vector_count = segment.vector_count;
    totals.diagonal_count += vector_count * cover.diagonals.size();
    totals.shuffle_count +=
        vector_count * std::ranges::count_if(cover.diagonals, [&](int distance) {
          return distance % lane_count != 0;
        });
    totals.broadcast_count += vector_count * cover.broadcasts.size();
    const double loads_per_source =
        is_looped && segment.tile_width <= 2 && cover.count_terms() > 32 ? 4 : 1;
    totals.source_load_count +=
        loads_per_source * vector_count / segment.tile_width * cover.broadcasts.size();
    totals.gather_count += vector_count * cover.gather_count;
    totals.auxiliary_term_count +=
        vector_count * (cover.from_auxiliary_states.size() + cover.to_auxiliary_states.size());
    totals.max_term_count = std::max<double>(totals.max_term_count, cover.count_terms());
    for (const TermWeights& weights : segment.weights) {
      if (context.level > 0 || !weights.uniform_cost) totals.weight_vector_count += vector_count;
    }
  }
  return totals;
}

double estimate_table_bytes(const PlanningContext& context, const RowsLayout& layout,
                            const TermTotals& totals) {
  const double emission_vector_count =
      layout.has_external_emissions ? 0 : 1.0 * context.model.code_count * layout.vector_count;
  const double copy_count =
      context.level == 0 ? 1 : count_codes_at_level(context.model, context.level);
  return (emission_vector_count + copy_count * totals.weight_vector_count + totals.gather_count) *
         get_vector_bytes(context.target.isa);
}

double count_operations(const PlanningContext& context, const RowsLayout& layout,
                        const TermTotals& totals) {
  const double vector_count = layout.vector_count - (layout.has_guard_vectors ? 2 : 0);
  const double gather_cycles = estimate_term_cycles(context, layout.graph).gather;
  return 2 * totals.count_terms() + totals.shuffle_count + totals.gather_count * gather_cycles +
         vector_count * ((context.level == 0 ? 0 : -1) + (context.needs_saturation() ? 1 : 0));
}

double estimate_cycles(const PlanningContext& context, const RowsLayout& layout) {
  const TermTotals totals = compute_term_totals(context, layout);
  const double gather_cycles =
      totals.gather_count * estimate_term_cycles(context, layout.graph).gather;
  const double streaming_load_cycles =
      layout.biases.empty()
          ? cycles::estimate_streaming_load(estimate_table_bytes(context, layout, totals))
          : cycles::kLoad;
  const double load_cycles =
      cycles::kLoad * totals.source_load_count +
      streaming_load_cycles *
          (totals.weight_vector_count + (context.level == 0 ? layout.vector_count : 0));
  const double compute_cycles = count_operations(context, layout, totals) * cycles::kOperation;
  // Loads and arithmetic overlap only partially.
  const double throughput_cycles =
      std::max(compute_cycles, load_cycles) + 0.2 * std::min(compute_cycles, load_cycles) +
      gather_cycles +
      layout.vector_count *
          (layout.has_external_emissions ? 0.4 + 0.3 * context.target.get_lane_count() : 0.4);
  // A long segment list is not unrolled, and each auxiliary state needs a horizontal minimum.
  const double overhead_cycles =
      (layout.segments.size() > kMaxUnrolledSegments ? 10.0 * layout.segments.size() : 0) +
      (layout.graph.auxiliary_edges.size() > kAuxiliaryStateThreshold
           ? 8.0 * layout.graph.auxiliary_edges.size()
           : 0);
  // Without AVX-512, a shuffle is a load that spans two recent stores: a store-forwarding stall.
  const double stall_cycles =
      totals.shuffle_count > 0 && context.target.isa != Isa::avx512 ? 18 : 0;
  // The dependency chain between steps: a shuffle, an addition, a minimum per term, the emission.
  const double latency_cycles = 6 + (context.level == 0 ? cycles::kLatency : 0) +
                                1.2 * totals.max_term_count +
                                (layout.graph.auxiliary_edges.empty() ? 0 : 20) + stall_cycles;
  // Folding divides the step count by `level` only if no path is requested, hence the square root.
  return (2 + overhead_cycles + std::max(throughput_cycles, latency_cycles)) /
         std::sqrt(std::max(context.level, 1));
}

/// Returns whether no tile of `segment` reads a vector that an earlier tile has written.
bool can_update_in_place(const SegmentLayout& segment, std::uint32_t lane_count) {
  const TermCover& cover = segment.cover;
  const auto last_tile_position = static_cast<int>(
      (segment.first_vector + segment.vector_count - segment.tile_width) * lane_count);
  return cover.gather_count == 0 && (cover.diagonals.empty() || cover.diagonals.front() >= 0) &&
         (cover.broadcasts.empty() || cover.broadcasts.front() >= last_tile_position);
}

RowsLayout create_layout(const PlanningContext& context, PassPipeline& pipeline,
                         const PassOptions& passes) {
  RowsLayout layout;
  layout.passes = passes;
  layout.graph = pipeline.run_passes(passes);
  const std::uint32_t lane_count = context.target.get_lane_count();
  layout.segments = find_segments(layout.graph, context.arithmetic, lane_count,
                                  estimate_term_cycles(context, layout.graph));
  // The two directions of sum-product share their rows, so either may need the guard vectors.
  const bool is_sum_product = context.arithmetic.is_sum_product();
  layout.has_guard_vectors =
      is_sum_product || std::ranges::any_of(layout.segments, [](const SegmentLayout& segment) {
        return !segment.cover.diagonals.empty();
      });
  layout.updates_in_place =
      !is_sum_product && std::ranges::all_of(layout.segments, [&](const SegmentLayout& segment) {
        return can_update_in_place(segment, lane_count);
      });
  layout.vector_count =
      (layout.graph.size() + lane_count - 1) / lane_count + (layout.has_guard_vectors ? 2 : 0);
  const double emission_bytes =
      1.0 * context.model.code_count * layout.vector_count * get_vector_bytes(context.target.isa);
  const double sparse_bytes =
      4.0 * context.model.emission_cost.size() * context.target.get_cost_bytes();
  layout.has_external_emissions =
      context.level == 0 && (is_sum_product || context.model.code_count == 0 ||
                             emission_bytes > std::max(kMaxDenseEmissionBytes, sparse_bytes));
  if (!is_sum_product && !context.arithmetic.is_fixed_point() && context.level == 0)
    layout.biases = compute_band_biases(layout.graph);
  layout.cycles = estimate_cycles(context, layout);
  return layout;
}

RowsLayout select_faster_layout(RowsLayout a, RowsLayout b) {
  return b.cycles < a.cycles ? std::move(b) : std::move(a);
}

RowsLayout create_factored_layout(const PlanningContext& context, PassPipeline& pipeline,
                                  PassOptions passes) {
  passes.factoring = Factoring::rank_one_and_high_indegree;
  RowsLayout layout = create_layout(context, pipeline, passes);
  if (layout.graph.auxiliary_edges.empty()) return layout;
  if (layout.graph.size() > kSmallModelStateCount &&
      layout.graph.auxiliary_edges.size() <= kAuxiliaryStateThreshold)
    return layout;
  passes.factoring = Factoring::none;
  return select_faster_layout(std::move(layout), create_layout(context, pipeline, passes));
}

/// Returns the number of edges whose endpoints are at most kMaxLocalDistance positions apart.
std::size_t count_local_edges(const TransitionGraph& graph) {
  constexpr std::int64_t kMaxLocalDistance = 128;
  std::size_t count = 0;
  for (std::int64_t to = 0; to < graph.size(); ++to) {
    for (const IncomingEdge& edge : graph.incoming_edges[to])
      count += std::abs(edge.from - to) <= kMaxLocalDistance ? 1 : 0;
  }
  return count;
}

RowsLayout choose_state_order(const PlanningContext& context, PassPipeline& pipeline) {
  RowsLayout best_layout = create_factored_layout(context, pipeline, {});
  const TermTotals totals = compute_term_totals(context, best_layout);
  const double min_term_count =
      static_cast<double>(best_layout.graph.count_edges()) / context.target.get_lane_count();
  if (totals.gather_count == 0 && totals.count_terms() <= 1.3 * min_term_count + 8)
    return best_layout;
  const TransitionGraph& graph = pipeline.get_reachable_graph();
  const PassOptions locality_passes{.state_order = StateOrder::locality};
  const bool improves_locality =
      best_layout.graph.auxiliary_edges.size() > kAuxiliaryStateThreshold ||
      count_local_edges(pipeline.run_passes(locality_passes)) >=
          count_local_edges(graph) + graph.count_edges() / 20;
  if (improves_locality || graph.size() <= kLargeModelStateCount)
    best_layout = select_faster_layout(std::move(best_layout),
                                       create_factored_layout(context, pipeline, locality_passes));
  if (compute_term_totals(context, best_layout).gather_count < best_layout.vector_count)
    return best_layout;
  return select_faster_layout(
      std::move(best_layout),
      create_factored_layout(context, pipeline, {.state_order = StateOrder::indegree}));
}

/// A row that consists of diagonals is updated in place if two rows would exceed the L1 cache, and
/// is otherwise striped if that is faster.
RowsLayout choose_layout(const PlanningContext& context, PassPipeline& pipeline) {
  if (context.level >= 2) return create_layout(context, pipeline, {.densifies = true});
  RowsLayout best = choose_state_order(context, pipeline);
  const TermTotals totals = compute_term_totals(context, best);
  if (best.vector_count < kMinStripedVectors ||
      totals.shuffle_count < 0.8 * (best.vector_count - 2) || totals.gather_count > 0 ||
      best.segments.size() > kMaxUnrolledSegments)
    return best;

  const StateOrder state_order = best.passes.state_order;
  const double working_set_bytes =
      (3.0 * best.vector_count + totals.weight_vector_count) * get_vector_bytes(context.target.isa);
  const SegmentLayout& longest_segment =
      *std::ranges::max_element(best.segments, {}, &SegmentLayout::vector_count);
  const std::vector<int>& diagonals = longest_segment.cover.diagonals;
  if (working_set_bytes > cycles::kL1CacheBytes && !diagonals.empty() && diagonals.back() <= 0) {
    RowsLayout reversed = create_factored_layout(
        context, pipeline, {.state_order = state_order, .chain_order = ChainOrder::reversed});
    if (reversed.updates_in_place && reversed.cycles < 1.1 * best.cycles) return reversed;
  }
  return select_faster_layout(
      std::move(best), create_factored_layout(context, pipeline,
                                              {.state_order = state_order,
                                               .chain_order = ChainOrder::striped,
                                               .stripe_count = context.target.get_lane_count()}));
}

}  // namespace

PlanCandidate plan_rows_kernel(const PlanningContext& context, PassPipeline& pipeline) {
  const auto layout = std::make_shared<RowsLayout>(choose_layout(context, pipeline));
  if (context.target.recurrence == Recurrence::backward) {
    // Keep the state order that suits the forward direction.
    PassOptions passes = layout->passes;
    passes.transposes = true;
    *layout = create_factored_layout(context, pipeline, passes);
  }
  const TermTotals totals = compute_term_totals(context, *layout);
  const double vector_count = layout->vector_count - (layout->has_guard_vectors ? 2 : 0);
  PlanCandidate candidate;
  candidate.cycles = layout->cycles;
  double loop_overhead_cycles = 0;
  for (const SegmentLayout& segment : layout->segments) {
    // Long segment or term lists remain loops in specialized code, so they add no slowdown.
    const bool is_unrolled =
        layout->segments.size() <= kMaxUnrolledSegments && segment.cover.count_terms() <= 32;
    loop_overhead_cycles +=
        is_unrolled ? 8 + segment.vector_count *
                              (2 + (6 + 1.5 * segment.cover.count_terms()) / segment.tile_width +
                               0.7 * segment.cover.count_terms())
                    : 0;
  }
  candidate.generic_slowdown = 1.05 + loop_overhead_cycles / candidate.cycles;
  candidate.table_bytes = estimate_table_bytes(context, *layout, totals);
  candidate.operation_count = count_operations(context, *layout, totals);
  if (totals.gather_count * context.target.get_lane_count() > kGatherPositionThreshold)
    candidate.unrolling_budget = kGatherUnrollingBudget;
  candidate.state_count = layout->graph.size();
  candidate.edge_count = layout->graph.count_edges();
  candidate.auxiliary_state_count = layout->graph.auxiliary_edges.size();
  candidate.passes = layout->passes;
  candidate.structure = fmt::format(
      "vectors {}, segments {}, hubs {}; for each vector, diagonals {:.3g}, broadcasts {:.3g}, "
      "gathers {:.3g}{}",
      vector_count, layout->segments.size(), candidate.auxiliary_state_count,
      totals.diagonal_count / vector_count, totals.broadcast_count / vector_count,
      totals.gather_count / vector_count,
      std::ranges::is_sorted(layout->graph.states) ? "" : "; states reordered");
  candidate.build_plan = [context, layout] { return build_rows_plan(context, *layout); };
  return candidate;
}

}  // namespace vitgen
