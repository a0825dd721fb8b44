// Builds the tables of the lanes kernel from a LanesLayout.
#include <algorithm>

#include "generator/backends/cpu/job_weights.hpp"
#include "generator/backends/cpu/lanes_planner.hpp"
#include "generator/backends/cpu/table_weights.hpp"

namespace vitgen {
namespace {

template <class Cost>
struct LanesTables {
  kernel::BasicLanesPlan<Cost> plan{};
  std::vector<kernel::TileEdge> sources;
  std::vector<kernel::Tile> auxiliary_tiles, tiles;
  AlignedVector<Cost> B, T, P, PB, PT;
  std::vector<std::uint32_t> positions, weight_edges;
};

/// Appends the tiles and their sources to `tables`, and returns the elements of T.
template <class Cost>
std::vector<WeightSlot> add_tiles(const PlanningContext& context, const LanesLayout& layout,
                                  LanesTables<Cost>& tables) {
  const TransitionGraph& graph = layout.graph;
  std::vector<WeightSlot> slots;
  slots.reserve(static_cast<std::size_t>(layout.weight_count));
  // Tiles point into `tables.sources`, so it must never be reallocated.
  tables.sources.reserve(graph.count_edges() + graph.size());
  const auto append_tile = [&](const LanesTile& tile, const std::vector<IncomingEdge>* edge_lists) {
    const std::size_t first_source_index = tables.sources.size();
    std::vector<std::size_t> edge_indices(tile.width, 0);
    for (const std::uint32_t from : tile.sources) {
      tables.sources.push_back({from, static_cast<kernel::Index>(slots.size())});
      for (std::uint32_t i = 0; i < tile.width; ++i) {
        const bool has_edge =
            edge_indices[i] < edge_lists[i].size() && edge_lists[i][edge_indices[i]].from == from;
        const std::uint32_t to = tile.first_state < graph.size() ? tile.first_state + i : kNoState;
        slots.push_back({from, to,
                         has_edge ? edge_lists[i][edge_indices[i]++].cost
                                  : context.arithmetic.get_saturation_cost()});
      }
    }
    const auto other_source_count = static_cast<kernel::Index>(tile.sources.size() - 1);
    return kernel::Tile{tile.first_state,
                        tile.width,
                        tables.sources[first_source_index],
                        {tables.sources.data() + first_source_index + 1, other_source_count}};
  };
  for (const LanesTile& tile : layout.tiles)
    tables.tiles.push_back(append_tile(tile, &graph.incoming_edges[tile.first_state]));
  for (const std::vector<IncomingEdge>& edges : graph.auxiliary_edges) {
    LanesTile tile{graph.size() + static_cast<std::uint32_t>(tables.auxiliary_tiles.size()), 1, {}};
    for (const IncomingEdge& edge : edges) tile.sources.push_back(edge.from);
    tables.auxiliary_tiles.push_back(append_tile(tile, &edges));
  }
  return slots;
}

/// Moves each state's minimum incoming edge cost m(j) from T into P, which saves one addition per
/// state in specialized code:
///   T[i][j] -= m(j),  P[j][code] += m(j),  B[j] -= m(j).
/// Fixed-point sums are modulo 2^32, so every path cost is unchanged even if B[j] wraps around.
void fold_min_edge_costs(const std::vector<WeightSlot>& slots, std::size_t stride,
                         LanesTables<std::uint32_t>& tables) {
  std::vector<std::uint32_t> min_costs(tables.B.size(), kFixed32SaturationCost);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].to != kNoState)
      min_costs[slots[i].to] = std::min(min_costs[slots[i].to], tables.T[i]);
  }
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].to != kNoState) tables.T[i] -= min_costs[slots[i].to];
  }
  for (std::size_t node = 0; node < min_costs.size(); ++node) {
    tables.B[node] -= min_costs[node];
    for (std::size_t code = 0; code < stride; ++code)
      tables.P[node * stride + code] += min_costs[node];
  }
}

template <class Cost>
Plan build_typed_plan(const PlanningContext& context, const LanesLayout& layout,
                      double estimated_cycles) {
  const TransitionGraph& graph = layout.graph;
  const auto tables = std::make_shared<LanesTables<Cost>>();
  const std::vector<WeightSlot> slots = add_tiles(context, layout, *tables);
  const TableWeights weights(context.model, graph, context.arithmetic);
  const std::size_t stride = layout.stride;
  for (const WeightSlot& slot : slots) tables->T.push_back(static_cast<Cost>(slot.cost));
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    tables->B.push_back(static_cast<Cost>(weights.get_start_weight(node)));
  }
  if (!layout.has_external_emissions) {
    AlignedVector<Cost>& table = context.level == 0 ? tables->P : tables->PB;
    table.resize(graph.size() * stride);
    for (Symbol code = 0; code < context.model.code_count; ++code) {
      const std::vector<double> emission_weights = weights.compute_emission_weights(code);
      for (std::uint32_t node = 0; node < graph.size(); ++node) {
        const double start_weight = context.level == 0 ? 0 : weights.get_start_weight(node);
        table[node * stride + code] = static_cast<Cost>(
            context.arithmetic.add_saturating(start_weight, emission_weights[node]));
      }
    }
  }
  if constexpr (std::is_integral_v<Cost>) {
    if (layout.folds_min_edges) fold_min_edge_costs(slots, stride, *tables);
  }
  if (context.level > 0) {
    tables->PT.resize(slots.size() * stride);
    weights.for_each_product(slots, context.level, [&](std::size_t code, const auto& values) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        tables->PT[i * stride + code] = static_cast<Cost>(values[i]);
      }
    });
  }
  tables->positions = graph.compute_state_positions(context.model.state_count, 0);
  tables->plan = {
      .state_count = graph.size(),
      .vector_count = graph.size() + static_cast<kernel::Index>(graph.auxiliary_edges.size()),
      .level = static_cast<kernel::Index>(context.level),
      .has_external_emissions = layout.has_external_emissions,
      .needs_saturation = context.needs_saturation(),
      .store_batch_size = layout.store_batch_size,
      .code_stride = static_cast<kernel::Index>(stride),
      .auxiliary_states = make_table_view(tables->auxiliary_tiles),
      .tiles = make_table_view(tables->tiles),
      .B = make_table_view(tables->B),
      .T = make_table_view(tables->T),
      .P = make_table_view(tables->P),
      .PB = make_table_view(tables->PB),
      .PT = make_table_view(tables->PT)};

  Kernel kernel = context.create_kernel(KernelKind::lanes, estimated_cycles);
  kernel.plan = &tables->plan;
  kernel.row_vector_count = tables->plan.vector_count;
  kernel.state_vector_count = tables->plan.state_count;
  kernel.scratch_vector_count = 2 * std::min(kernel.row_vector_count, kernel::kMaxRegisterVectors);
  kernel.state_positions = tables->positions;
  kernel.has_external_emissions = layout.has_external_emissions;
  if constexpr (!std::is_integral_v<Cost>)
    move_weights_to_job(context, tables->plan, tables->T, tables->weight_edges, kernel);
  return {kernel, tables};
}

}  // namespace

Plan build_lanes_plan(const PlanningContext& context, const LanesLayout& layout, double cycles) {
  return context.arithmetic.is_fixed_point()
             ? build_typed_plan<std::uint32_t>(context, layout, cycles)
             : build_typed_plan<double>(context, layout, cycles);
}

}  // namespace vitgen
