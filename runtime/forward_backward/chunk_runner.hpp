#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "runtime/forward_backward/chunk_group.hpp"

namespace vitgen {

/// Chunks assigned to kernels and to the work items of a parallel loop.
struct ChunkSchedule {
  struct Group {
    KernelKind kind;
    std::size_t first_chunk;
    std::size_t chunk_count;
  };

  Pass pass = Pass::forward;
  std::size_t block_length = 1;
  /// By decreasing length.
  std::vector<Chunk*> chunks;
  std::vector<Group> groups;
  std::vector<double> group_cycles;
  /// Work item i is the groups [work_item_bounds[i], work_item_bounds[i + 1]).
  std::vector<std::size_t> work_item_bounds;

  [[nodiscard]] std::size_t get_work_item_count() const { return work_item_bounds.size() - 1; }
};

/// Runs independent chunks on the lanes and rows kernels, and across threads. It is thread-safe.
class ChunkRunner {
 public:
  /// `decoder.kernels` must be set. The arguments must outlive this object.
  ChunkRunner(const Decoder::Impl& decoder, const WeightRange& range);

  /// The number of chunks that run side by side on the faster kernel, and the cycles of each step,
  /// which are infinite if there is no kernel.
  [[nodiscard]] std::size_t get_lane_count() const { return lane_count_; }
  [[nodiscard]] double get_step_cycles() const;
  /// The workspace bytes per step of a group, and the chunk length that fills the budget.
  [[nodiscard]] std::size_t get_workspace_step_bytes(Pass pass) const;
  [[nodiscard]] std::size_t get_max_chunk_length(Pass pass) const;

  [[nodiscard]] ChunkSchedule create_schedule(std::vector<Chunk*> chunks, Pass pass,
                                              std::size_t block_length) const;
  /// Runs the listed work items, omitting each null element of `schedule.chunks`. If `reducer` is
  /// set, replaces their elements of `accumulators`.
  void run_work_items(const ChunkSchedule& schedule, std::span<const std::size_t> items,
                      const PosteriorReducer* reducer,
                      std::span<std::unique_ptr<PosteriorAccumulator>> accumulators) const;
  void run_chunks(std::vector<Chunk*> chunks, Pass pass, std::size_t block_length) const;

 private:
  [[nodiscard]] GroupContext create_context(const ChunkSchedule& schedule, KernelKind kind,
                                            double cycles) const;

  const Decoder::Impl& decoder_;
  const WeightRange& range_;
  /// These arrays are indexed by KernelKind: lanes, then rows.
  std::array<double, 2> step_cycles_{};
  mutable std::array<std::once_flag, 2> kernel_flags_;
  mutable std::array<std::optional<BoundKernel>, 2> kernels_;
  std::size_t lane_count_;
};

}  // namespace vitgen
