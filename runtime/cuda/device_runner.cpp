#include "runtime/cuda/device_runner.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/core/cost_row.hpp"
#include "runtime/core/length_sort.hpp"
#include "runtime/core/segmented_run.hpp"
#include "vitgen/error.hpp"

namespace vitgen::cuda {
namespace {

/// Shorter segments would be dominated by transferring rows. Longer ones would delay cancellation
/// checks, and a GPU that drives a display terminates a kernel after a few seconds.
constexpr std::size_t kMinSegmentLength = 4096;
constexpr double kMaxSegmentCycles = 5e8;
/// The overhead of chunking a task: one minimal chunk with its warm-up, and about eight host-device
/// round trips of 35 us.
constexpr std::size_t kChunkingOverheadSteps = 1024;
constexpr double kChunkingOverheadCycles = 5e5;

/// The number of tasks that the device runs in the time of a single one.
std::size_t get_concurrent_task_count(const DeviceKernel& kernel) {
  return static_cast<std::size_t>(kNominalMultiprocessorCount * kernel.latency_cycles /
                                  kernel.throughput_cycles);
}

}  // namespace

DeviceRunner::DeviceRunner(const Graph& graph, DeviceProgram program, Options options)
    : graph_(graph),
      options_(std::move(options)),
      viterbi_kernels_(graph_, get_device(), std::move(program.viterbi)),
      create_sum_product_kernels_(std::move(program.create_sum_product_kernels)) {}

RunnerCharacteristics DeviceRunner::get_characteristics(Precision precision) const {
  const auto get_best_kernel = [&](double DeviceKernel::* cycles) -> const DeviceKernel& {
    return viterbi_kernels_.get_kernel(viterbi_kernels_.select_kernel({precision}, cycles));
  };
  const DeviceKernel& throughput_kernel = get_best_kernel(&DeviceKernel::throughput_cycles);
  const DeviceKernel& latency_kernel = get_best_kernel(&DeviceKernel::latency_cycles);
  const std::size_t checkpoint_count =
      options_.memory / 4 / (graph_.state_count * sizeof(double)) + 1;
  return {.lane_count = get_concurrent_task_count(throughput_kernel),
          .concurrent_task_count = 2 * get_concurrent_task_count(throughput_kernel),
          .latency_cycles = latency_kernel.latency_cycles,
          .throughput_cycles = throughput_kernel.throughput_cycles / kNominalMultiprocessorCount,
          .max_path_length =
              checkpoint_count * std::min(get_max_segment_length(throughput_kernel, true, false),
                                          get_max_segment_length(latency_kernel, true, false)),
          .chunking_overhead_steps =
              kChunkingOverheadSteps +
              static_cast<std::size_t>(kChunkingOverheadCycles / latency_kernel.latency_cycles)};
}

void DeviceRunner::run_tasks(std::span<Task> tasks, Precision precision) const {
  if (tasks.empty()) return;
  const std::vector<Task*> sorted = sort_by_decreasing_length(tasks);
  const std::size_t kernel_index = viterbi_kernels_.select_fastest_kernel({precision}, sorted);
  const std::size_t segment_length =
      choose_segment_length(viterbi_kernels_.get_kernel(kernel_index), tasks);
  if (sorted[0]->length <= segment_length) {
    launch_viterbi_kernel(kernel_index, sorted, nullptr);
    return;
  }
  run_in_segments(tasks, segment_length, graph_, precision, [&](std::span<Task> segments) {
    if (!segments.empty())
      launch_viterbi_kernel(kernel_index, sort_by_decreasing_length(segments), nullptr);
  });
}

void DeviceRunner::run_viterbi(std::span<Task* const> tasks, Precision precision,
                               const ResidentArrays* resident) const {
  if (tasks.empty()) return;
  launch_viterbi_kernel(viterbi_kernels_.select_fastest_kernel({precision}, tasks), tasks,
                        resident);
}

bool DeviceRunner::supports_sum_product(bool /*needs_posteriors*/) const {
  return create_sum_product_kernels_ != nullptr;
}

void DeviceRunner::run_sum_product_tasks(std::span<SumProductTask> tasks) const {
  if (tasks.empty()) return;
  std::vector<Task> device_tasks;
  device_tasks.reserve(tasks.size());
  for (const SumProductTask& task : tasks) {
    device_tasks.push_back(
        {.observations = task.observations, .length = task.length, .step_rows = task.posteriors});
  }
  run_sum_product(sort_by_decreasing_length(std::span(device_tasks)),
                  tasks[0].posteriors != nullptr, nullptr);
  for (std::size_t i = 0; i < tasks.size(); ++i)
    tasks[i].log_likelihood = to_log_prob(device_tasks[i].cost);
}

void DeviceRunner::run_sum_product(std::span<Task* const> tasks, bool needs_posteriors,
                                   const ResidentArrays* resident) const {
  const KernelLibrary& library = get_sum_product_kernels();
  std::vector<Task*> pending(tasks.begin(), tasks.end());
  for (const bool is_logarithmic : {false, true}) {
    const KernelVariant variant{Precision::float64, Recurrence::forward, is_logarithmic};
    if (pending.empty() || !library.has_variant(variant)) continue;
    const std::size_t index = library.select_fastest_kernel(variant, pending);
    launch_batches(library.load_kernel<double>(index),
                   needs_posteriors ? &library.load_kernel<double>(index + 1) : nullptr, pending,
                   resident);
    std::erase_if(pending, [](const Task* task) { return !std::isnan(task->cost); });
  }
  VITGEN_ASSERT(pending.empty());
}

const KernelLibrary& DeviceRunner::get_sum_product_kernels() const {
  if (create_sum_product_kernels_ == nullptr) {
    throw Error(
        "this decoder has no CUDA kernels for likelihood and posteriors; generate it with "
        "--algorithms viterbi,forward,posteriors");
  }
  const std::scoped_lock lock(sum_product_mutex_);
  if (!sum_product_kernels_)
    sum_product_kernels_.emplace(graph_, get_device(), create_sum_product_kernels_());
  return *sum_product_kernels_;
}

/// The maximum number of steps of one task in one launch. Stored rows stay on the device, but the
/// memory budget bounds them too, since every GPU has at least that much memory.
std::size_t DeviceRunner::get_max_segment_length(const DeviceKernel& kernel, bool needs_path,
                                                 bool needs_rows) const {
  const RowLayout row_layout{graph_, kernel};
  const std::size_t transfer_bytes_per_step = row_layout.get_step_bytes() +
                                              (needs_path ? row_layout.get_state_bytes() : 0) +
                                              (needs_rows ? row_layout.get_row_bytes() : 0);
  auto step_count =
      std::min(static_cast<std::size_t>(kMaxSegmentCycles / kernel.latency_cycles),
               LaunchPipeline::get_pinned_byte_limit(options_) / 2 / transfer_bytes_per_step);
  if (needs_path)
    step_count = std::min(step_count, options_.memory / 2 / row_layout.get_row_bytes());
  return std::max(kSegmentAlignment, step_count / kSegmentAlignment * kSegmentAlignment);
}

/// Segments are also short enough that the batches in flight hold one segment of every task that
/// the device can run concurrently. With paths they are not, because segmenting runs steps twice.
std::size_t DeviceRunner::choose_segment_length(const DeviceKernel& kernel,
                                                std::span<Task> tasks) const {
  const bool needs_path = tasks[0].path != nullptr;
  const std::size_t max_length =
      get_max_segment_length(kernel, needs_path, tasks[0].step_rows != nullptr);
  const std::size_t steps_per_task = LaunchPipeline::kStreamCount *
                                     LaunchPipeline::get_pinned_byte_limit(options_) /
                                     RowLayout{graph_, kernel}.get_step_bytes() /
                                     std::min(tasks.size(), 2 * get_concurrent_task_count(kernel));
  return needs_path ? max_length
                    : std::min(max_length, round_up(std::max(kMinSegmentLength, steps_per_task),
                                                    kSegmentAlignment));
}

void DeviceRunner::launch_viterbi_kernel(std::size_t kernel_index, std::span<Task* const> tasks,
                                         const ResidentArrays* resident) const {
  if (viterbi_kernels_.get_kernel(kernel_index).precision == Precision::fixed32) {
    launch_batches<std::uint32_t>(viterbi_kernels_.load_kernel<std::uint32_t>(kernel_index),
                                  nullptr, tasks, resident);
  } else {
    launch_batches<double>(viterbi_kernels_.load_kernel<double>(kernel_index), nullptr, tasks,
                           resident);
  }
}

template <class Cost>
void DeviceRunner::launch_batches(const LoadedKernel<Cost>& kernel,
                                  const LoadedKernel<Cost>* backward_kernel,
                                  std::span<Task* const> tasks,
                                  const ResidentArrays* resident) const {
  if (resident != nullptr && kernel.row_layout.has_packed_costs()) {
    throw Error(
        "this model's emissions are computed on the host, so it cannot read device memory; copy "
        "the observations to the host");
  }
  const LaunchContext<Cost> context{kernel, backward_kernel, resident, *pipeline_, options_};
  const auto create_next_batch = [&]() -> std::unique_ptr<LaunchBatch> {
    return tasks.empty() ? nullptr : std::make_unique<TaskBatch<Cost>>(context, tasks);
  };
  pipeline_->run_batches(create_next_batch, options_);
}

std::shared_ptr<const Runner> make_runner(const Graph& graph, DeviceProgram program,
                                          const Options& options) {
  return std::make_shared<DeviceRunner>(graph, std::move(program), options);
}

}  // namespace vitgen::cuda
