#pragma once

#include <vector>

#include "generator/backends/cpu/planning_context.hpp"
#include "generator/backends/cpu/segments.hpp"

namespace vitgen {

/// One layout of a model for the rows (intra-sequence SIMD) kernel.
struct RowsLayout {
  PassOptions passes;
  TransitionGraph graph;
  std::vector<SegmentLayout> segments;
  /// The number of vectors in a row, including the guard vectors.
  std::uint32_t vector_count = 0;
  bool has_guard_vectors = false;
  bool has_external_emissions = false;
  bool updates_in_place = false;
  /// The result of compute_band_biases; empty if the weights have no bias.
  std::vector<double> biases;
  double cycles = 0;
};

PlanCandidate plan_rows_kernel(const PlanningContext& context, PassPipeline& pipeline);

Plan build_rows_plan(const PlanningContext& context, const RowsLayout& layout);

}  // namespace vitgen
