// Plans the lanes kernel. States keep their order; consecutive states with mostly the same sources
// form a tile, which loads each source once.
#include "generator/backends/cpu/lanes_planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "generator/backends/cpu/table_weights.hpp"

namespace vitgen {
namespace {

/// The specializer fully unrolls a graph with at most this many edges.
constexpr double kMaxUnrolledEdges = 800;
/// The unrolling budget, in statements, for dense blocks without AVX-512. Only AVX-512 can add a
/// broadcast constant from memory, so elsewhere all but small blocks are faster as loops.
constexpr std::size_t kDenseBlockBudget = 200;
/// Sum-product loads its weights in any case, so it also unrolls blocks of 16 states.
constexpr std::size_t kSumProductBlockBudget = 600;
constexpr std::uint32_t kMaxDeferredStores = 300;
/// From this state count on, planning is slow enough that a lower bound is checked first.
constexpr std::size_t kLargeModelStateCount = 20'000;
constexpr double kMinLanesSpeedup = 1.2;

/// Sets `tile.sources`. Returns false if the edges fill less than `min_fill_ratio` of the tile.
/// `last_attempts[node]` is the most recent `attempt` that visited the node.
bool find_sources(const TransitionGraph& graph, LanesTile& tile, double min_fill_ratio,
                  std::vector<std::size_t>& last_attempts, std::size_t attempt) {
  const auto edge_lists = std::span(graph.incoming_edges).subspan(tile.first_state, tile.width);
  double edge_count = 0;
  for (const auto& state_edges : edge_lists) edge_count += state_edges.size();
  const double max_source_count =
      tile.width == 1 ? edge_count : edge_count / (min_fill_ratio * tile.width);
  tile.sources.clear();
  for (const auto& state_edges : edge_lists) {
    for (const IncomingEdge& edge : state_edges) {
      if (std::exchange(last_attempts[edge.from], attempt) != attempt)
        tile.sources.push_back(edge.from);
    }
    if (tile.sources.size() > max_source_count) return false;
  }
  std::ranges::sort(tile.sources);
  // A tile without incoming edges still needs one source, whose weights are the saturation cost.
  if (tile.sources.empty()) tile.sources.push_back(tile.first_state);
  return true;
}

std::vector<LanesTile> partition_into_tiles(const TransitionGraph& graph) {
  // Unrolled code skips a missing edge at no cost; in a loop, an untiled edge costs three loads.
  const double min_fill_ratio =
      static_cast<double>(graph.count_edges()) <= kMaxUnrolledEdges ? 0.95 : 0.55;
  std::vector<std::size_t> last_attempts(graph.size() + graph.auxiliary_edges.size(), 0);
  std::size_t attempt = 0;
  std::vector<LanesTile> tiles;
  for (LanesTile tile{0, 0, {}}; tile.first_state < graph.size(); tile.first_state += tile.width) {
    for (const std::uint32_t width : {8U, 4U, 1U}) {
      tile.width = width;
      if (tile.first_state + width <= graph.size() &&
          find_sources(graph, tile, min_fill_ratio, last_attempts, ++attempt))
        break;
    }
    tiles.push_back(tile);
  }
  return tiles;
}

kernel::Index choose_store_batch_size(const PlanningContext& context, const LanesLayout& layout) {
  const std::uint32_t state_count = layout.graph.size();
  if (state_count <= kernel::kMaxRegisterVectors || layout.tiles.size() < state_count) return 1;
  const bool has_32_registers =
      context.target.isa == Isa::avx512 || context.target.isa == Isa::neon;
  return has_32_registers ? kernel::kMaxStoreBatchSize : 4;
}

std::size_t compute_unrolling_budget(const PlanningContext& context, const LanesLayout& layout) {
  const std::uint32_t state_count = layout.graph.size();
  if (3 * layout.tiles.size() < state_count && context.target.isa != Isa::avx512)
    return context.arithmetic.is_sum_product() ? kSumProductBlockBudget : kDenseBlockBudget;
  // A deferred store adds one statement but no instruction.
  return kUnrollingBudget + std::min(state_count, kMaxDeferredStores);
}

void estimate_performance(const PlanningContext& context, const LanesLayout& layout,
                          PlanCandidate& candidate) {
  const double state_count = layout.graph.size();
  const double lane_count = context.target.get_lane_count();
  const double lookup_operations = layout.stride <= context.get_max_permute_length()
                                       ? (lane_count == 16 ? 1 : 2)
                                       : 3 * lane_count;
  const double weight_count = layout.weight_count;
  candidate.operation_count =
      2 * weight_count - (layout.folds_min_edges ? 2 : 1) * state_count +
      (context.needs_saturation() ? state_count : 0) +
      (context.level > 0
           ? weight_count * lookup_operations
           : state_count * (layout.has_external_emissions ? 1 : 1 + lookup_operations));

  double source_count = 0;
  double max_source_count = 0;
  for (const LanesTile& tile : layout.tiles) {
    source_count += tile.sources.size();
    max_source_count = std::max<double>(max_source_count, tile.sources.size());
  }
  for (const auto& edges : layout.graph.auxiliary_edges) source_count += edges.size();
  const bool is_register_resident = state_count <= kernel::kMaxRegisterVectors;
  // States in one store batch load each common source only once.
  const bool shares_source_loads = layout.store_batch_size > 1 && weight_count <= kMaxUnrolledEdges;
  const double row_loads = shares_source_loads
                               ? std::min(source_count, 0.5 * (source_count + state_count))
                               : source_count;
  const double row_bytes = 2 * state_count * get_vector_bytes(context.target.isa);
  // For level >= 1, each weight is a table over all codes, and every step reads all of it.
  const double table_vectors =
      context.level > 0 && layout.stride <= context.get_max_permute_length()
          ? layout.stride / lane_count
          : 0;
  const double table_bytes = weight_count * table_vectors * get_vector_bytes(context.target.isa);
  const double cycles_per_weight = std::max(
      cycles::kLoad, table_vectors * std::max(1.0, cycles::estimate_streaming_load(table_bytes)));
  const double load_cycles =
      (weight_count > 16 ? weight_count * cycles_per_weight : 0) +
      (is_register_resident
           ? 0
           : (row_loads + 2 * state_count) * cycles::estimate_streaming_load(row_bytes)) +
      (weight_count > kMaxUnrolledEdges ? 0.7 * source_count + 3.0 * layout.tiles.size() : 0);
  // Compilers reassociate integer minima into a tree, which shortens the dependency chain.
  const double latency_cycles = cycles::kLatency * (context.arithmetic.is_fixed_point() ? 0.6 : 1) *
                                (max_source_count + (context.level == 0 ? 1 : 0));
  const double input_cycles = 1 + (layout.has_external_emissions ? 2.5 * state_count + 4 : 0);
  candidate.cycles = input_cycles + std::max({candidate.operation_count * cycles::kOperation,
                                              load_cycles, latency_cycles});
  const double loop_overhead_cycles =
      6 + 0.7 * source_count + 3.0 * layout.tiles.size() + 2 * state_count;
  candidate.generic_slowdown =
      1 + (weight_count > kMaxUnrolledEdges ? 0.05 : loop_overhead_cycles / candidate.cycles);
  // Folding divides the step count by `level` only if no path is requested, hence the square root.
  candidate.cycles /= std::sqrt(std::max(context.level, 1));
  const double table_count = context.level > 0               ? weight_count + state_count
                             : layout.has_external_emissions ? 0
                                                             : state_count;
  candidate.table_bytes =
      (weight_count + table_count * layout.stride) * context.target.get_cost_bytes() +
      8 * source_count;
}

}  // namespace

bool can_lanes_outperform(const PlanCandidate& rows_candidate) {
  if (rows_candidate.state_count < kLargeModelStateCount) return true;
  // A lower bound: the loads that estimate_performance counts if each state is read only once.
  const auto state_count = static_cast<double>(rows_candidate.state_count);
  const double streaming_load_cycles = cycles::estimate_streaming_load(
      2 * state_count * get_vector_bytes(rows_candidate.target.isa));
  const double min_cycles = static_cast<double>(rows_candidate.edge_count) * cycles::kLoad +
                            state_count * (3 * streaming_load_cycles + 1);
  return kMinLanesSpeedup * min_cycles / rows_candidate.target.get_lane_count() <
         rows_candidate.cycles;
}

PlanCandidate plan_lanes_kernel(const PlanningContext& context, PassPipeline& pipeline) {
  const PassOptions passes =
      context.level < 2
          ? PassOptions{.transposes = context.target.recurrence == Recurrence::backward,
                        .factoring = Factoring::rank_one_blocks}
          : PassOptions{.densifies = true};
  const auto layout = std::make_shared<LanesLayout>();
  layout->graph = pipeline.run_passes(passes);
  layout->tiles = partition_into_tiles(layout->graph);
  std::size_t block_state_count = 0;
  for (const LanesTile& tile : layout->tiles) {
    layout->weight_count += static_cast<double>(tile.width * tile.sources.size());
    if (tile.width > 1) block_state_count += tile.width;
  }
  for (const auto& edges : layout->graph.auxiliary_edges) layout->weight_count += edges.size();
  const std::uint32_t code_count = context.model.code_count;
  layout->has_external_emissions =
      context.level == 0 && (context.arithmetic.is_sum_product() || code_count == 0 ||
                             code_count > context.get_max_permute_length());
  if (!layout->has_external_emissions) {
    layout->stride =
        round_up(static_cast<std::size_t>(count_codes_at_level(context.model, context.level)),
                 context.target.get_lane_count());
  }

  layout->folds_min_edges = context.arithmetic.is_fixed_point() && context.level == 0 &&
                            !layout->has_external_emissions &&
                            layout->weight_count <= kMaxUnrolledEdges;
  layout->store_batch_size = choose_store_batch_size(context, *layout);

  PlanCandidate candidate;
  estimate_performance(context, *layout, candidate);
  candidate.unrolling_budget = compute_unrolling_budget(context, *layout);
  candidate.state_count = layout->graph.size();
  candidate.edge_count = layout->graph.count_edges();
  candidate.auxiliary_state_count = layout->graph.auxiliary_edges.size();
  candidate.passes = passes;
  candidate.structure =
      fmt::format("{} of {} states in dense blocks; hubs {}; emissions {}", block_state_count,
                  layout->graph.size(), candidate.auxiliary_state_count,
                  layout->has_external_emissions                       ? "transposed into the lanes"
                  : layout->stride <= context.get_max_permute_length() ? "by register permute"
                                                                       : "gathered");
  candidate.build_plan = [context, layout, estimated_cycles = candidate.cycles] {
    return build_lanes_plan(context, *layout, estimated_cycles);
  };
  return candidate;
}

}  // namespace vitgen
