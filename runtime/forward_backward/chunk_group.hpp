#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "runtime/forward_backward/bound_kernel.hpp"
#include "runtime/forward_backward/posterior_reducer.hpp"
#include "runtime/forward_backward/window.hpp"

namespace vitgen {

/// The steps that one SIMD lane runs: a Window, or a part of one. Its rows have one double per
/// state, sum to at most 1, and are upper bounds as underflow.hpp describes.
struct Chunk {
  struct Rows {
    const double* input = nullptr;
    /// Optional.
    double* output = nullptr;
  };

  Sequence observations;
  InputLocation location{};
  /// s at the first and last steps, and beta at the last and first steps. Pass::forward reads
  /// `backward.input` only if the chunk ends the sequence.
  Rows forward{};
  Rows backward{};
  bool starts_sequence = false;
  bool ends_sequence = false;
  double* posteriors = nullptr;
  State* path = nullptr;

  /// Output: as Window::cost.
  double cost = 0;
  /// Output of a single pass: whether underflow is negligible in its results.
  bool is_accurate = false;
  /// The minimum, over all blocks of all single passes, of the factor by which a row shrank.
  double min_row_sum = 1;
  /// Output of Pass::posteriors: the minimum over the blocks of Z at the block's scale.
  double min_likelihood = 0;
};

/// Whether the forward pass keeps its emission rows for the backward pass. Reading a table again is
/// faster than the memory traffic.
inline bool should_store_emissions(const Graph& graph) { return graph.code_count == 0; }

/// The parameters that the groups of one run share.
struct GroupContext {
  const Decoder::Impl* decoder = nullptr;
  const BoundKernel* kernel = nullptr;
  /// The entry points, forward and backward.
  std::array<KernelFunction, 2> functions{};
  Pass pass = Pass::forward;
  /// Rows are normalized at multiples of this step count.
  std::size_t block_length = 1;
};

/// Runs `chunks`, one per lane, which must be sorted by decreasing length. `accumulator` may be
/// null.
void run_chunk_group(const GroupContext& context, std::span<Chunk* const> chunks,
                     PosteriorAccumulator* accumulator);

}  // namespace vitgen
