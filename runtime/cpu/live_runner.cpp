// The Runner for the live (dominance pruning) kernel.
#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include <limits>
#include "runtime/core/length_sort.hpp"
#include "runtime/core/observation_codes.hpp"
#include "runtime/core/segmented_run.hpp"
#include "runtime/cpu/kernel_plans.hpp"
#include "runtime/cpu/kernel_source.hpp"
#include "runtime/support/aligned_memory.hpp"
#include "runtime/support/assert.hpp"
#include "runtime/support/parallel.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

using kernel::Count;
using kernel::kLiveMaxGroupSize;
using kernel::LiveJob;
using kernel::LiveSequence;
using kernel::Survivor;

/// The approximate cycles of a work item, the consecutive tasks that a thread takes at once.
constexpr double kWorkItemCycles = 200e3;
/// A single-threaded job below this many cycles runs as one work item.
constexpr double kMaxUnsplitCycles = 10e6;
/// A kernel call cannot be cancelled, so a cancellable job runs in segments of at most this work.
constexpr double kMaxCallCycles = 200e6;
/// The additional cycles per step of a single sequence in a dense plan. A group hides this latency.
constexpr double kLatencyCycles = 70;
/// Far above this length, a window's traceback buffer would exceed its memory budget even with only
/// a few survivors per step.
constexpr std::size_t kMaxPathLength = 1 << 20;

struct alignas(kAlignment) CostRun {
  std::array<double, kernel::kLiveRunLength> costs;
};

/// Returns an upper bound on the traceback entries of `task` in a sparse plan: two rows, plus the
/// number of states that can emit each of its symbols.
std::size_t compute_survivor_bound(const Task& task, const Graph& graph) {
  std::size_t survivor_count = 2 * std::size_t{graph.state_count};
  for (std::size_t step = 0; step < task.length; ++step) {
    const Symbol code = load_observation_code(task.observations, graph.get_step_bytes(), step);
    survivor_count += graph.emission_offsets[code + 1] - graph.emission_offsets[code];
  }
  return survivor_count;
}

/// Batches tasks into kernel jobs. The traceback buffer is sized for the worst case, but is
/// uninitialised and mostly never accessed.
class LiveJobDriver {
 public:
  LiveJobDriver(KernelFunction kernel_function, const Kernel& kernel, std::size_t state_count,
                const Task& longest_task, std::size_t group_size, std::size_t survivor_capacity,
                const Options& options)
      : kernel_function_(kernel_function),
        kernel_(kernel),
        state_count_(state_count),
        group_size_(group_size),
        cancellation_poller_(options) {
    VITGEN_ASSERT(group_size >= 1 && group_size <= kLiveMaxGroupSize);
    const std::size_t round_count = longest_task.path != nullptr ? longest_task.length + 2 : 2;
    const std::size_t run_count =
        (state_count_ + kernel::kLiveRunLength - 1) / kernel::kLiveRunLength;
    scratch_ = std::make_unique_for_overwrite<CostRun[]>((group_size + 1) * run_count);
    traceback_buffer_ =
        std::make_unique_for_overwrite<Survivor[]>(group_size * survivor_capacity + 1);
    step_offsets_ = std::make_unique_for_overwrite<Count[]>(round_count);
  }

  /// Runs the tasks that have an initial row if `has_initial_row`, and otherwise those without one.
  void run_tasks(std::span<Task* const> tasks, bool has_initial_row) {
    for (Task* const task : tasks) {
      if ((task->initial_row != nullptr) != has_initial_row) continue;
      pending_tasks_[pending_count_] = task;
      sequences_[pending_count_++] = {
          .observations = reinterpret_cast<const kernel::Byte*>(task->observations),
          .length = static_cast<Count>(task->length),
          .initial_row = task->initial_row,
          .rows = task->step_rows != nullptr ? task->step_rows : task->final_row,
          .path = task->path.get_states(),
          .final_state = task->final_state,
          .initial_state = kNoState,
          .cost = 0};
      if (pending_count_ == group_size_) run_pending_job();
    }
    if (pending_count_ > 0) run_pending_job();
  }

 private:
  void run_pending_job() {
    const LiveJob job{.sequences = sequences_.data(),
                      .sequence_count = static_cast<kernel::Index>(pending_count_),
                      .writes_every_row = pending_tasks_[0]->step_rows != nullptr,
                      .scratch = scratch_[0].costs.data(),
                      .traceback_buffer = traceback_buffer_.get(),
                      .step_offsets = step_offsets_.get()};
    kernel_function_(kernel_.plan, &job);
    cancellation_poller_.add_work(kernel_.cycles_per_step *
                                  static_cast<double>(pending_count_ * pending_tasks_[0]->length));
    for (std::size_t i = 0; i < pending_count_; ++i) {
      Task& task = *pending_tasks_[i];
      task.cost = sequences_[i].cost;
      if (task.cost < kInfinity) task.final_state = sequences_[i].final_state;
      if (task.initial_row != nullptr) task.initial_state = sequences_[i].initial_state;
      if (task.step_rows != nullptr && task.final_row != nullptr) {
        std::copy_n(task.step_rows + (task.length - 1) * state_count_, state_count_,
                    task.final_row);
      }
    }
    pending_count_ = 0;
  }

  KernelFunction kernel_function_;
  const Kernel& kernel_;
  std::size_t state_count_;
  std::size_t group_size_;
  CancellationPoller cancellation_poller_;
  std::unique_ptr<CostRun[]> scratch_;
  std::unique_ptr<Survivor[]> traceback_buffer_;
  std::unique_ptr<Count[]> step_offsets_;
  std::array<Task*, kLiveMaxGroupSize> pending_tasks_;
  std::array<LiveSequence, kLiveMaxGroupSize> sequences_;
  std::size_t pending_count_ = 0;
};

class LiveRunner final : public Runner {
 public:
  LiveRunner(std::shared_ptr<const KernelSource> source, const Options& options)
      : source_(std::move(source)),
        graph_(source_->get_graph()),
        kernel_(source_->get_kernel(KernelKind::live, Precision::float64)),
        options_(options),
        group_size_(graph_.state_count <= kernel::kLiveMaxDenseStates ? kLiveMaxGroupSize : 1),
        traceback_step_capacity_(
            options.memory / 8 / (graph_.state_count * sizeof(Survivor) + sizeof(Count)) + 1) {
    graph_.scale = 0;
    graph_.emission_bias = 0;
  }

  [[nodiscard]] const Graph& get_graph() const override { return graph_; }

  [[nodiscard]] RunnerCharacteristics get_characteristics(Precision /*precision*/) const override {
    return {.lane_count = 1,
            .concurrent_task_count = 4 * kLiveMaxGroupSize,
            .latency_cycles = kernel_.cycles_per_step + (group_size_ > 1 ? kLatencyCycles : 0),
            .throughput_cycles = kernel_.cycles_per_step,
            .max_path_length =
                has_sparse_tables()
                    ? std::min(traceback_step_capacity_ * traceback_step_capacity_, kMaxPathLength)
                    : traceback_step_capacity_};
  }

  void run_tasks(std::span<Task> tasks, Precision /*precision*/) const override {
    if (tasks.empty()) return;
    const std::vector<Task*> sorted_tasks = sort_by_decreasing_length(tasks);
    std::size_t total_steps = 0;
    for (const Task& task : tasks) total_steps += task.length;
    const double estimated_cycles = static_cast<double>(total_steps) * kernel_.cycles_per_step;
    const KernelFunction kernel_function = source_->get_kernel_function(kernel_, estimated_cycles);
    const auto thread_count = static_cast<std::size_t>(
        tasks.size() == 1 ? 1 : limit_thread_count(estimated_cycles, options_).threads);
    if (thread_count == 1 && estimated_cycles < kMaxUnsplitCycles) {
      run_work_item(kernel_function, sorted_tasks);
      return;
    }
    const auto work_items = split_into_work_items(
        sorted_tasks,
        std::min(group_size_, (sorted_tasks.size() + thread_count - 1) / thread_count));
    parallel_for(work_items.size(), limit_thread_count(estimated_cycles, options_),
                 [&](std::size_t work_item_index) {
                   run_work_item(kernel_function, work_items[work_item_index]);
                 });
  }

 private:
  /// Whether compute_survivor_bound applies: the plan is sparse and the graph has emission lists.
  [[nodiscard]] bool has_sparse_tables() const {
    return group_size_ == 1 && !graph_.emission_offsets.empty();
  }

  /// Splits the tasks into work items. Each but the last has a multiple of `group_size` tasks.
  [[nodiscard]] std::vector<std::span<Task* const>> split_into_work_items(
      std::span<Task* const> sorted_tasks, std::size_t group_size) const {
    std::vector<std::span<Task* const>> work_items;
    while (!sorted_tasks.empty()) {
      const auto target_task_count = kWorkItemCycles / kernel_.cycles_per_step /
                                     static_cast<double>(sorted_tasks.front()->length);
      const std::size_t task_count =
          round_up(static_cast<std::size_t>(target_task_count) + 1, group_size);
      work_items.push_back(sorted_tasks.first(std::min(task_count, sorted_tasks.size())));
      sorted_tasks = sorted_tasks.subspan(work_items.back().size());
    }
    return work_items;
  }

  /// Returns the maximum task length of a kernel call with `task_count` tasks.
  [[nodiscard]] std::size_t get_max_call_length(std::size_t task_count) const {
    if (!options_.cancellation_callback) return std::numeric_limits<std::size_t>::max();
    return static_cast<std::size_t>(kMaxCallCycles / kernel_.cycles_per_step) / task_count + 1;
  }

  void run_work_item(KernelFunction kernel_function, std::span<Task* const> work_item) const {
    if (work_item[0]->path != nullptr) {
      run_path_tasks(kernel_function, work_item);
      return;
    }
    const std::size_t max_length = get_max_call_length(std::min(work_item.size(), group_size_));
    if (work_item[0]->length > max_length) {
      run_segmented_jobs(kernel_function, work_item, max_length);
    } else {
      run_jobs(kernel_function, work_item);
    }
  }

  void run_path_tasks(KernelFunction kernel_function, std::span<Task* const> tasks) const {
    // Several threads may each allocate a traceback buffer, so each uses part of the budget.
    const std::size_t buffer_length =
        has_sparse_tables() ? traceback_step_capacity_ / 4 + 1 : traceback_step_capacity_;
    const std::size_t buffer_capacity = buffer_length * graph_.state_count;
    const std::size_t max_call_length = get_max_call_length(1);
    const std::size_t segment_length = std::min(buffer_length, max_call_length);
    for (; !tasks.empty() && tasks[0]->length > segment_length; tasks = tasks.subspan(1)) {
      const std::size_t survivor_capacity =
          has_sparse_tables() && tasks[0]->length <= max_call_length
              ? compute_survivor_bound(*tasks[0], graph_)
              : buffer_capacity;
      // Each step also stores an offset, which is half the size of a Survivor.
      if (survivor_capacity + tasks[0]->length / 2 < buffer_capacity) {
        run_jobs(kernel_function, tasks.first(1), survivor_capacity);
      } else {
        run_segmented_jobs(kernel_function, tasks.first(1), segment_length);
      }
    }
    if (!tasks.empty()) run_jobs(kernel_function, tasks);
  }

  void run_segmented_jobs(KernelFunction kernel_function, std::span<Task* const> tasks,
                          std::size_t segment_length) const {
    std::vector<Task> copies;
    for (const Task* const task : tasks) copies.push_back(*task);
    run_in_segments(copies, segment_length, graph_, Precision::float64,
                    [&](std::span<Task> segments) {
                      if (!segments.empty())
                        run_jobs(kernel_function, sort_by_decreasing_length(segments));
                    });
    for (std::size_t i = 0; i < tasks.size(); ++i) *tasks[i] = copies[i];
  }

  void run_jobs(KernelFunction kernel_function, std::span<Task* const> work_item) const {
    run_jobs(kernel_function, work_item,
             ((work_item[0]->path != nullptr ? work_item[0]->length : 0) + 2) * graph_.state_count);
  }

  void run_jobs(KernelFunction kernel_function, std::span<Task* const> work_item,
                std::size_t survivor_capacity) const {
    const Task& longest_task = *work_item.front();
    std::size_t group_size = std::min(work_item.size(), group_size_);
    if (longest_task.path != nullptr)
      group_size =
          std::clamp(traceback_step_capacity_ / longest_task.length, std::size_t{1}, group_size);
    LiveJobDriver driver(kernel_function, kernel_, graph_.state_count, longest_task, group_size,
                         survivor_capacity, options_);
    driver.run_tasks(work_item, false);
    driver.run_tasks(work_item, true);
  }

  std::shared_ptr<const KernelSource> source_;
  Graph graph_;
  const Kernel& kernel_;
  Options options_;
  std::size_t group_size_;
  /// The number of steps that fit in one traceback buffer if every state survives.
  std::size_t traceback_step_capacity_;
};

}  // namespace

std::shared_ptr<const Runner> make_live_runner(std::shared_ptr<const KernelSource> source,
                                               const Options& options) {
  return std::make_shared<LiveRunner>(std::move(source), options);
}

}  // namespace vitgen
