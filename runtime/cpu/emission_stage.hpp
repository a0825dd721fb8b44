#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/cpu/emission_tables.hpp"
#include "vitgen/isa.hpp"

namespace vitgen {

/// Consecutive steps with one sequence, or one part of a sequence, in each SIMD lane. The outputs
/// are vector-aligned, and their innermost axis is the lane.
struct EmissionBlock {
  /// For each lane, `step_count` rows of D validated features.
  const double* const* lane_features = nullptr;
  std::size_t step_count = 0;
  /// Output: `step_count` x N x lanes costs, each -log2 of a state's density.
  double* state_costs = nullptr;
  /// Optional output for a mixture: `step_count` x N x M x lanes costs, each -log2 of a component's
  /// weight times its density. A responsibility is 2^(state cost - component cost).
  double* component_costs = nullptr;
};

/// Evaluates a Distribution in vector registers. A step's costs depend only on its own features and
/// the instruction set. It is thread-safe, and cheap enough to create anew for new parameters.
class EmissionStage {
 public:
  /// The arrays that `distribution` views must outlive this object.
  EmissionStage(const Distribution& distribution, Isa isa);

  [[nodiscard]] std::size_t get_lane_count() const { return lane_count_; }

  void compute_costs(const EmissionBlock& block) const { compute_function_(tables_, block); }

  /// Like `compute_costs`, but stores state j in vector `positions[j]` of rows of `row_size` costs.
  /// It skips the states whose position is kNoState.
  void compute_lane_rows(const double* const* lane_features, std::size_t step_count,
                         std::span<const std::uint32_t> positions, std::size_t row_size,
                         double* rows) const;

  /// The same for one sequence: stores state j in element `positions[j]` of each step's row.
  void compute_sequence_rows(const double* features, std::size_t step_count,
                             std::span<const std::uint32_t> positions, std::size_t row_size,
                             double* rows) const;

 private:
  using ComputeFunction = void (*)(const EmissionTables&, const EmissionBlock&);

  /// Defined with the SIMD code.
  static ComputeFunction select_compute_function(Isa isa);
  /// Returns the `state_costs` of a block, in a buffer that the thread's next call reuses.
  const double* compute_buffered_costs(const double* const* lane_features,
                                       std::size_t step_count) const;

  EmissionTables tables_;
  std::size_t lane_count_;
  std::size_t state_count_;
  ComputeFunction compute_function_;
};

}  // namespace vitgen
