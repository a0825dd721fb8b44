#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/core/length_sort.hpp"
#include "runtime/cpu/kernel_source.hpp"
#include "runtime/cpu/task_group.hpp"
#include "runtime/support/assert.hpp"
#include "runtime/support/cancellation_scope.hpp"
#include "runtime/support/parallel.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

/// The fixed cycles of a task group, before its first step and after its last.
constexpr double kLanesOverheadCycles = 300;
constexpr double kRowsOverheadCycles = 150;
/// A single task uses the lanes kernel only if that is faster by this factor, because on some cores
/// the kernel has half its estimated throughput. Loading all lanes adds kLaneLoadCycles per step.
constexpr double kSingleTaskSafetyFactor = 1.6;
constexpr double kLaneLoadCycles = 4;
/// The approximate cycles of a work item, the consecutive groups that a thread takes at once.
constexpr double kWorkItemCycles = 30e3;
constexpr std::size_t kMaxCachedRowBytes = 32 << 10;
constexpr std::size_t kRecomputeRowThreshold = 256;
/// The number of task groups that fills every lane of 16 threads.
constexpr std::size_t kSaturatingGroupCount = 16;

/// Orders the tasks with an initial row before the others, and each class by decreasing length.
std::vector<Task*> sort_tasks(std::span<Task> tasks) {
  std::vector<Task*> sorted_tasks = sort_by_decreasing_length(tasks);
  const auto has_initial_row = [](const Task* task) { return task->initial_row != nullptr; };
  if (!std::ranges::is_partitioned(sorted_tasks, has_initial_row))
    std::ranges::stable_partition(sorted_tasks, has_initial_row);
  return sorted_tasks;
}

/// Partitions tasks into groups, selects a kernel for each and runs them, in one precision.
template <class Cost>
class Scheduler {
 public:
  static constexpr Precision kPrecision =
      std::is_integral_v<Cost> ? Precision::fixed32 : Precision::float64;

  Scheduler(const KernelSource& source, const Options& options)
      : source_(source),
        options_(options),
        lane_count_(static_cast<std::size_t>(get_vector_bytes(source.get_isa())) / sizeof(Cost)),
        lanes_cycles_(source.get_step_cycles(KernelKind::lanes, kPrecision)),
        rows_cycles_(source.get_step_cycles(KernelKind::rows, kPrecision)),
        max_lanes_path_length_(
            get_max_path_length(estimate_row_bytes(KernelKind::lanes), get_group_memory_budget())) {
    const double state_count = source.get_graph().state_count;
    const double mean_in_degree =
        static_cast<double>(source.get_graph().edge_source.size()) / state_count;
    rows_traceback_cycles_ =
        std::min({15 + 2 * mean_in_degree, 75 + 2 * mean_in_degree / lane_count_,
                  state_count <= lane_count_ ? 5 + 1.5 * state_count : kInfinity});
    lanes_traceback_cycles_ =
        state_count + std::min(6 + 2.5 * state_count, lane_count_ * (6 + 2 * mean_in_degree));
    rows_traceback_cycles_ += estimate_store_cycles(KernelKind::rows, rows_cycles_);
    lanes_traceback_cycles_ += estimate_store_cycles(KernelKind::lanes, lanes_cycles_);
  }

  [[nodiscard]] RunnerCharacteristics get_characteristics() const {
    const bool prefers_lanes = lanes_cycles_ < rows_cycles_ * lane_count_;
    const KernelKind smallest_row_kind =
        rows_cycles_ == kInfinity ? KernelKind::lanes : KernelKind::rows;
    return {.lane_count = prefers_lanes ? lane_count_ : 1,
            .concurrent_task_count = kSaturatingGroupCount * (prefers_lanes ? lane_count_ : 1),
            .latency_cycles = std::min(lanes_cycles_, rows_cycles_),
            .throughput_cycles = std::min(lanes_cycles_ / lane_count_, rows_cycles_),
            .max_path_length = get_max_path_length(estimate_row_bytes(smallest_row_kind),
                                                   get_group_memory_budget()),
            .supports_byte_paths = source_.get_graph().state_count <= kMaxBytePathStateCount};
  }

  void run_tasks(std::span<Task> tasks) const {
    if (tasks.size() == 1) {
      const std::array<Task*, 1> single_task{tasks.data()};
      const TaskGroup group = select_leading_group(single_task);
      const KernelContext<Cost>& context = get_context(group.kind, tasks[0].path != nullptr);
      run_group(context, source_.get_kernel_function(context.kernel, group.cycles), group.tasks,
                get_group_memory_budget(), options_);
      return;
    }
    const std::vector<Task*> sorted_tasks = sort_tasks(tasks);
    std::vector<TaskGroup> groups;
    for (std::span<Task* const> remaining_tasks = sorted_tasks; !remaining_tasks.empty();) {
      groups.push_back(select_leading_group(remaining_tasks));
      remaining_tasks = remaining_tasks.subspan(groups.back().tasks.size());
    }
    run_groups(groups);
  }

 private:
  struct TaskGroup {
    KernelKind kind;
    std::span<Task* const> tasks;
    double cycles;
  };
  struct LazyContext {
    std::once_flag once_flag;
    std::once_flag traceback_once_flag;
    std::optional<KernelContext<Cost>> context;
  };

  /// Independent of the thread count, so that results are too. run_groups limits the thread count
  /// to stay within the total budget.
  [[nodiscard]] std::size_t get_group_memory_budget() const { return options_.memory / 8; }

  /// An upper estimate, which allows for a few auxiliary states or guard vectors.
  [[nodiscard]] std::size_t estimate_row_bytes(KernelKind kind) const {
    const std::size_t state_count = source_.get_graph().state_count;
    return (kind == KernelKind::lanes ? state_count + 8 : state_count / lane_count_ + 3) *
           lane_count_ * sizeof(Cost);
  }

  /// The cycles that storing a row larger than the cache adds to a step of `cycles`. The row is
  /// written to main memory, and if fewer than kRecomputeRowThreshold rows fit in the budget, most
  /// steps are recomputed from checkpoints.
  [[nodiscard]] double estimate_store_cycles(KernelKind kind, double cycles) const {
    const std::size_t bytes = estimate_row_bytes(kind);
    if (bytes <= kMaxCachedRowBytes) return 0;
    return static_cast<double>(bytes) / 8 +
           (bytes * kRecomputeRowThreshold > get_group_memory_budget() ? cycles : 0);
  }

  /// Returns the leading tasks as a group for the lanes kernel, or only the first task for the rows
  /// kernel if the others are too few or too short to make the lanes kernel faster.
  [[nodiscard]] TaskGroup select_leading_group(std::span<Task* const> tasks) const {
    const Task& first_task = *tasks.front();
    std::size_t task_count = 0;
    double total_steps = 0;
    for (; task_count < std::min(lane_count_, tasks.size()); ++task_count) {
      if ((tasks[task_count]->initial_row == nullptr) != (first_task.initial_row == nullptr)) break;
      total_steps += static_cast<double>(tasks[task_count]->length);
    }
    const auto length = static_cast<double>(first_task.length);
    const bool needs_path = first_task.path != nullptr;
    const double lanes_group_cycles =
        kLanesOverheadCycles +
        length * (lanes_cycles_ + (needs_path ? lanes_traceback_cycles_ : 0));
    const double rows_step_cycles = rows_cycles_ + (needs_path ? rows_traceback_cycles_ : 0);
    const double adjusted_lanes_cycles =
        task_count > 1 ? lanes_group_cycles
                       : kSingleTaskSafetyFactor * (lanes_group_cycles + kLaneLoadCycles * length);
    const bool fits_in_memory = !needs_path || first_task.length <= max_lanes_path_length_;
    if (rows_cycles_ == kInfinity ||
        (fits_in_memory && adjusted_lanes_cycles <
                               kRowsOverheadCycles * task_count + total_steps * rows_step_cycles)) {
      return {KernelKind::lanes, tasks.first(task_count), lanes_group_cycles};
    }
    return {KernelKind::rows, tasks.first(1), kRowsOverheadCycles + length * rows_step_cycles};
  }

  /// Builds the tables on the calling thread, where a long build can be cancelled.
  const KernelContext<Cost>& get_context(KernelKind kind, bool needs_path) const {
    LazyContext& lazy = contexts_[static_cast<std::size_t>(kind)];
    std::call_once(lazy.once_flag, [&] {
      lazy.context.emplace(source_.get_graph(), source_.get_kernel(kind, kPrecision));
    });
    if (needs_path) {
      std::call_once(lazy.traceback_once_flag, [&] {
        const CancellationScope cancellation_scope(options_);
        lazy.context->get_traceback_tables();
      });
    }
    return *lazy.context;
  }

  void run_groups(const std::vector<TaskGroup>& groups) const {
    std::array<double, 2> total_cycles{};
    std::vector<std::size_t> work_item_bounds;
    double work_item_cycles = kWorkItemCycles;
    std::size_t bytes_per_thread = 1;
    for (std::size_t group_index = 0; group_index < groups.size(); ++group_index) {
      const TaskGroup& group = groups[group_index];
      const Task& longest_task = *group.tasks.front();
      double& kind_cycles = total_cycles[static_cast<std::size_t>(group.kind)];
      if (kind_cycles == 0 && longest_task.path != nullptr) {
        bytes_per_thread = std::max(
            bytes_per_thread, compute_path_memory(estimate_row_bytes(group.kind),
                                                  longest_task.length, get_group_memory_budget()));
      }
      kind_cycles += group.cycles;
      if (work_item_cycles >= kWorkItemCycles) work_item_bounds.push_back(group_index);
      work_item_cycles =
          (work_item_cycles >= kWorkItemCycles ? 0 : work_item_cycles) + group.cycles;
    }
    work_item_bounds.push_back(groups.size());

    std::array<const KernelContext<Cost>*, 2> contexts{};
    std::array<KernelFunction, 2> kernel_functions{};
    for (std::size_t kind = 0; kind < total_cycles.size(); ++kind) {
      if (total_cycles[kind] == 0) continue;
      contexts[kind] =
          &get_context(static_cast<KernelKind>(kind), groups[0].tasks[0]->path != nullptr);
      kernel_functions[kind] =
          source_.get_kernel_function(contexts[kind]->kernel, total_cycles[kind]);
    }
    Options parallel_options = limit_thread_count(total_cycles[0] + total_cycles[1], options_);
    parallel_options.threads = static_cast<int>(std::clamp<std::size_t>(
        options_.memory / 2 / bytes_per_thread, 1, parallel_options.threads));
    parallel_for(work_item_bounds.size() - 1, parallel_options, [&](std::size_t work_item_index) {
      for (std::size_t group_index = work_item_bounds[work_item_index];
           group_index < work_item_bounds[work_item_index + 1]; ++group_index) {
        const auto kind = static_cast<std::size_t>(groups[group_index].kind);
        run_group(*contexts[kind], kernel_functions[kind], groups[group_index].tasks,
                  get_group_memory_budget(), options_);
      }
    });
  }

  const KernelSource& source_;
  const Options& options_;
  std::size_t lane_count_;
  double lanes_cycles_;
  double rows_cycles_;
  std::size_t max_lanes_path_length_;
  /// The additional cycles per step if a path is requested.
  double lanes_traceback_cycles_;
  double rows_traceback_cycles_;
  mutable std::array<LazyContext, 2> contexts_;
};

bool has_live_kernel(const KernelSource& source) {
  return source.get_step_cycles(KernelKind::live, Precision::float64) != kInfinity;
}

class CpuRunner final : public Runner {
 public:
  CpuRunner(std::shared_ptr<const KernelSource> source, Options options)
      : source_(std::move(source)), options_(std::move(options)) {}

  [[nodiscard]] const Graph& get_graph() const override { return source_->get_graph(); }

  [[nodiscard]] RunnerCharacteristics get_characteristics(Precision precision) const override {
    return precision == Precision::fixed32
               ? get_scheduler(fixed32_scheduler_).get_characteristics()
               : get_scheduler(float64_scheduler_).get_characteristics();
  }

  void run_tasks(std::span<Task> tasks, Precision precision) const override {
    if (tasks.empty()) return;
    VITGEN_ASSERT(precision == Precision::float64 || get_graph().scale != 0);
    if (precision == Precision::fixed32) {
      get_scheduler(fixed32_scheduler_).run_tasks(tasks);
    } else {
      get_scheduler(float64_scheduler_).run_tasks(tasks);
    }
  }

  /// Builds the kernel tables for a single task, so that even the first call does not allocate.
  void initialize_tables() const {
    const std::vector<std::byte> step(get_graph().get_step_bytes());
    Task task{.observations = step.data(), .length = 1};
    run_tasks({&task, 1}, get_initial_precision(get_graph().scale));
  }

 private:
  /// Created on first use, because most jobs never need a float64 plan.
  template <class Cost>
  struct LazyScheduler {
    std::once_flag once_flag;
    std::optional<Scheduler<Cost>> scheduler;
  };

  template <class Cost>
  const Scheduler<Cost>& get_scheduler(LazyScheduler<Cost>& lazy) const {
    std::call_once(lazy.once_flag, [&] { lazy.scheduler.emplace(*source_, options_); });
    return *lazy.scheduler;
  }

  std::shared_ptr<const KernelSource> source_;
  Options options_;
  mutable LazyScheduler<std::uint32_t> fixed32_scheduler_;
  mutable LazyScheduler<double> float64_scheduler_;
};

}  // namespace

std::shared_ptr<const Runner> make_cpu_runner(std::shared_ptr<const KernelSource> source,
                                              const Options& options) {
  if (has_live_kernel(*source)) return make_live_runner(std::move(source), options);
  return std::make_shared<CpuRunner>(std::move(source), options);
}

std::shared_ptr<const Runner> make_cpu_runner(const CompiledModel& model, const Options& options) {
  auto source = make_embedded_kernel_source(model, options);
  if (has_live_kernel(*source)) return make_live_runner(std::move(source), options);
  auto runner = std::make_shared<CpuRunner>(std::move(source), options);
  runner->initialize_tables();
  return runner;
}

KernelFunction get_generic_kernel_function(const Kernel& kernel) {
  if (kernel.kind == KernelKind::live) return get_generic_live_kernel(kernel.isa);
  return kernel.precision == Precision::fixed32
             ? get_simd_ops<std::uint32_t>(kernel.isa, kernel.kind).run_generic_kernel
             : get_simd_ops<double>(kernel.isa, kernel.kind).run_generic_kernel;
}

}  // namespace vitgen
