#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "runtime/forward_backward/chunk_runner.hpp"
#include "runtime/forward_backward/scaled_row.hpp"

namespace vitgen {

/// The recurrences of window.hpp in scaled float64, on the SIMD kernels. It is thread-safe.
class SimdRecurrence {
 public:
  /// Returns null if `decoder` has no sum-product kernels, if its weights are outside their range,
  /// or if they need more than `scalar_step_cycles` per step.
  static std::unique_ptr<const SimdRecurrence> try_create(const Decoder::Impl& decoder,
                                                          double scalar_step_cycles);

  SimdRecurrence(const Decoder::Impl& decoder, const WeightRange& range);

  /// The total length of the windows whose boundary rows fit in the memory budget.
  [[nodiscard]] std::size_t get_max_window_length(Pass pass) const;
  [[nodiscard]] bool has_backward_kernels() const;

  /// Runs `windows`, and leaves in it those whose results may be affected by underflow.
  void run_windows(std::vector<Window*>& windows, Pass pass, PosteriorReducer* reducer) const;

 private:
  void run_attempt(std::vector<Window*>& windows, Pass pass, Pass kernel_pass,
                   std::size_t block_length, PosteriorReducer* reducer) const;

  const Decoder::Impl& decoder_;
  WeightRange range_;
  ChunkRunner runner_;
  ScaledRow start_;
  ScaledRow end_;
  std::size_t block_length_;
  std::size_t max_chunk_count_;
};

}  // namespace vitgen
