#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "runtime/cuda/kernel_library.hpp"
#include "runtime/cuda/task_batch.hpp"
#include "vitgen/runner.hpp"

namespace vitgen::cuda {

/// Runs one model's tasks on the device that is current when it is constructed.
class DeviceRunner final : public Runner {
 public:
  DeviceRunner(const Graph& graph, DeviceProgram program, Options options);

  [[nodiscard]] const Graph& get_graph() const override { return graph_; }
  [[nodiscard]] RunnerCharacteristics get_characteristics(Precision precision) const override;
  void run_tasks(std::span<Task> tasks, Precision precision) const override;
  [[nodiscard]] bool supports_sum_product(bool needs_posteriors) const override;
  void run_sum_product_tasks(std::span<SumProductTask> tasks) const override;

  [[nodiscard]] const Device& get_device() const { return pipeline_->get_device(); }

  /// Both run each task in one launch; see LaunchContext for the outputs. `tasks` must be sorted by
  /// decreasing length and contain no empty task. `resident` is null for tasks in host memory.
  void run_viterbi(std::span<Task* const> tasks, Precision precision,
                   const ResidentArrays* resident) const;
  void run_sum_product(std::span<Task* const> tasks, bool needs_posteriors,
                       const ResidentArrays* resident) const;

 private:
  [[nodiscard]] const KernelLibrary& get_sum_product_kernels() const;
  [[nodiscard]] std::size_t get_max_segment_length(const DeviceKernel& kernel, bool needs_path,
                                                   bool needs_rows) const;
  [[nodiscard]] std::size_t choose_segment_length(const DeviceKernel& kernel,
                                                  std::span<Task> tasks) const;
  void launch_viterbi_kernel(std::size_t kernel_index, std::span<Task* const> tasks,
                             const ResidentArrays* resident) const;
  template <class Cost>
  void launch_batches(const LoadedKernel<Cost>& kernel, const LoadedKernel<Cost>* backward_kernel,
                      std::span<Task* const> tasks, const ResidentArrays* resident) const;

  Graph graph_;
  Options options_;
  std::shared_ptr<LaunchPipeline> pipeline_ = LaunchPipeline::get_shared_instance();
  KernelLibrary viterbi_kernels_;
  std::function<KernelSet()> create_sum_product_kernels_;
  mutable std::mutex sum_product_mutex_;
  mutable std::optional<KernelLibrary> sum_product_kernels_;
};

}  // namespace vitgen::cuda
