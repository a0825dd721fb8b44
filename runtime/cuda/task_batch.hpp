#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/cuda/kernel_library.hpp"
#include "runtime/cuda/launch_pipeline.hpp"
#include "vitgen/runner.hpp"

namespace vitgen::cuda {

/// The caller's arrays in device memory. Task::observations then points into `input`, and a task's
/// path or posteriors go to `output` and not to the host.
struct ResidentArrays {
  InputArray input{};
  /// Null if only costs are needed.
  Byte* output = nullptr;
  Index output_element_bytes = 0;
  /// The tasks of the whole batch, and the index in `output` of each one's first step.
  std::span<const Task> tasks{};
  std::span<const std::size_t> output_steps{};
};

/// What all launch batches of one call share.
///
/// With a forward kernel, Task::cost receives the cost of all paths, or NaN if the task must be
/// repeated with logarithms, and Task::step_rows receives posteriors.
template <class Cost>
struct LaunchContext {
  const LoadedKernel<Cost>& kernel;
  /// Set if a forward kernel's tasks need posteriors.
  const LoadedKernel<Cost>* backward_kernel;
  /// Null if the tasks are in host memory.
  const ResidentArrays* resident;
  const LaunchPipeline& pipeline;
  const Options& options;
};

/// The tasks of one launch of a recurrence kernel. It keeps references to its arguments.
template <class Cost>
class TaskBatch final : public LaunchBatch {
 public:
  /// Removes from `pending` the longest prefix that fits in memory, and at least one task.
  /// `pending` must be sorted by decreasing length.
  TaskBatch(const LaunchContext<Cost>& context, std::span<Task* const>& pending);

  [[nodiscard]] RegionSizes get_region_sizes() const override { return offsets_.region_sizes; }
  void pack_input(std::byte* input) const override;
  void enqueue_kernel(const BufferRegions<std::byte*>& device_regions,
                      cudaStream_t stream) const override;
  void unpack_output(const std::byte* output) const override;

 private:
  struct Totals {
    std::size_t task_count = 0;
    std::size_t observation_bytes = 0;
    std::size_t step_count = 0;
    /// The count of stored rows, and the first of them for the last group of interleaved tasks.
    std::size_t stored_row_count = 0;
    std::size_t last_group_row_offset = 0;
    bool has_initial_rows = false;
  };

  /// The byte offset of each of the job's arrays within its region.
  struct BufferOffsets {
    RegionSizes region_sizes;
    std::size_t descriptors = 0;
    std::size_t observations = 0;
    std::size_t initial_rows = 0;
    std::size_t final_rows = 0;
    std::size_t stored_rows = 0;
    std::size_t step_scales = 0;
    std::size_t step_outputs = 0;
    std::size_t results = 0;
    std::size_t scratch = 0;
  };

  [[nodiscard]] bool stores_rows() const { return needs_path_ || needs_rows_ || needs_posteriors_; }
  [[nodiscard]] Index get_output_element_bytes() const;
  [[nodiscard]] TaskDescriptor add_task(const Task& task, Totals& totals) const;
  [[nodiscard]] BufferOffsets compute_offsets(const Totals& totals) const;
  [[nodiscard]] BasicJob<Cost> create_job(const BufferRegions<std::byte*>& device_regions) const;
  void pack_observations(const Task& task, std::byte* observations) const;
  void pack_row(const double* costs, Cost* row) const;
  void unpack_row(const Cost* row, double offset, double* costs) const;
  void unpack_viterbi_task(std::size_t index, const std::byte* output) const;
  void unpack_forward_task(std::size_t index, const std::byte* output) const;
  [[nodiscard]] double convert_to_bits(double units) const;

  LaunchContext<Cost> context_;
  RowLayout row_layout_;
  bool needs_final_row_;
  bool needs_posteriors_;
  bool needs_path_;
  bool needs_rows_;
  std::span<Task* const> tasks_;
  std::vector<TaskDescriptor> descriptors_;
  BufferOffsets offsets_;
};

}  // namespace vitgen::cuda
