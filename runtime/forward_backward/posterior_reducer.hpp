// The interface through which expected counts are accumulated from the forward-backward rows, while
// those are in the cache. window.hpp defines the notation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "vitgen/contract.hpp"

namespace vitgen {

/// Consecutive steps of up to `lane_count` sequences. The weight of a state in a lane is element
///   step * stride + state_positions[state] * lane_count + lane
/// of an array of rows. A state whose position is kNoState is unreachable.
struct PosteriorBlock {
  /// 1, or the float64 lane count of the instruction set. In the latter case rows are aligned.
  std::size_t lane_count = 1;
  std::span<const std::uint32_t> state_positions{};
  std::size_t step_count = 0;
  /// For each lane, the validated observations from the block's first step.
  const std::byte* const* observations = nullptr;
  /// For each lane, 1 / Z at the scale of `alpha` and `weighted_beta`. A lane whose scale is 0 is
  /// inactive: its `gamma` is 0, and its observations and other rows are valid but meaningless.
  const double* scales = nullptr;
  /// Bit masks of the lanes whose sequence starts at the block's first step, and ends at its last.
  std::uint32_t starting_lanes = 0;
  std::uint32_t ending_lanes = 0;

  const double* gamma = nullptr;
  std::size_t gamma_stride = 0;
  /// Both are null if the block has no transitions. Otherwise the expected count of an edge is
  ///   A(i, j) * sum over steps t and lanes of scale * alpha[t](i) * weighted_beta[t](j),
  /// where row t of `weighted_beta` is b[t + 1].
  const double* alpha = nullptr;
  std::size_t alpha_stride = 0;
  const double* weighted_beta = nullptr;
  std::size_t weighted_beta_stride = 0;
};

/// Accumulates the statistics of one work item, on one thread. It receives every step of a possible
/// sequence in exactly one block, in no particular order.
class PosteriorAccumulator {
 public:
  virtual ~PosteriorAccumulator() = default;

  virtual void add_block(const PosteriorBlock& block) = 0;
  /// The scalar recurrence passes blocks without transitions, and then calls this function with the
  /// expected count of each edge of the Graph.
  virtual void add_edge_counts(std::span<const double> counts) = 0;
};

/// The work items and the order of merging do not depend on the thread count.
class PosteriorReducer {
 public:
  virtual ~PosteriorReducer() = default;

  /// Must be thread-safe. An accumulator whose work item has to be repeated is never merged.
  [[nodiscard]] virtual std::unique_ptr<PosteriorAccumulator> create_accumulator() const = 0;
  /// Called on the calling thread.
  virtual void merge_accumulator(const PosteriorAccumulator& accumulator) = 0;
};

}  // namespace vitgen
