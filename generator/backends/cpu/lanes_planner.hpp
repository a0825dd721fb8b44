#pragma once

#include <vector>

#include "generator/backends/cpu/planning_context.hpp"

namespace vitgen {

/// `width` consecutive states and the union of their sources.
struct LanesTile {
  std::uint32_t first_state;
  std::uint32_t width;
  std::vector<std::uint32_t> sources;
};

/// The layout of a model for the lanes (inter-sequence SIMD) kernel.
struct LanesLayout {
  TransitionGraph graph;
  std::vector<LanesTile> tiles;
  /// The number of elements of T: one per source and state of each tile, even for a missing edge.
  double weight_count = 0;
  bool has_external_emissions = false;
  std::size_t stride = 0;
  /// Whether each state's minimum incoming edge cost is moved from T into P.
  bool folds_min_edges = false;
  /// The number of states whose stores are issued together.
  kernel::Index store_batch_size = 1;
};

PlanCandidate plan_lanes_kernel(const PlanningContext& context, PassPipeline& pipeline);

Plan build_lanes_plan(const PlanningContext& context, const LanesLayout& layout, double cycles);

}  // namespace vitgen
