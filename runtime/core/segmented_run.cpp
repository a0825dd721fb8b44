#include "runtime/core/segmented_run.hpp"

#include <algorithm>
#include <vector>

#include "runtime/core/checkpointed_traceback.hpp"
#include "runtime/core/cost_row.hpp"
#include "runtime/core/length_sort.hpp"
#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

struct SegmentedTask {
  Task* task;
  /// The latest row, minus `cost_offset`.
  Row row{};
  double cost_offset = 0;
  /// If the task has a path: the row after each segment except the last.
  std::vector<Row> checkpoints{};
};

class SegmentedRun {
 public:
  SegmentedRun(std::size_t segment_length, const Graph& graph, Precision precision,
               const RunTasksFunction& run_tasks)
      : segment_length_(segment_length),
        graph_(graph),
        precision_(precision),
        run_tasks_(run_tasks) {}

  void run_segmented_tasks(std::span<Task> tasks) {
    std::vector<Task*> short_tasks;
    // In this order, the long tasks that have a given segment index form a prefix.
    for (Task* const task : sort_by_decreasing_length(tasks)) {
      if (task->length > segment_length_) {
        long_tasks_.push_back({task, Row(graph_.state_count)});
      } else {
        short_tasks.push_back(task);
        segments_.push_back(*task);
      }
    }
    run_tasks_(segments_);
    for (std::size_t i = 0; i < short_tasks.size(); ++i) *short_tasks[i] = segments_[i];

    std::size_t segment_count = 0;
    while (run_segment(segment_count)) ++segment_count;
    if (tasks[0].path != nullptr) trace_paths(segment_count);
  }

 private:
  void trace_paths(std::size_t segment_count) {
    std::erase_if(long_tasks_, [&](const SegmentedTask& long_task) {
      return is_saturated_or_infinite(long_task.task->cost, graph_, precision_);
    });
    std::vector<State> states;
    states.reserve(long_tasks_.size());
    for (const SegmentedTask& long_task : long_tasks_)
      states.push_back(long_task.task->final_state);
    states = CheckpointedTraceback<std::vector<State>>(segment_count)
                 .trace_segments(0, segment_count, states,
                                 std::bind_front(&SegmentedRun::trace_segment, this));
    for (std::size_t i = 0; i < states.size(); ++i) long_tasks_[i].task->initial_state = states[i];
  }

  /// Fills `segments_` with segment `segment_index` of each task that has one, and calls
  /// `configure_segment` on each.
  template <class Configure>
  void build_segments(std::size_t segment_index, Configure configure_segment) {
    segments_.clear();
    const std::size_t first_step = segment_index * segment_length_;
    for (SegmentedTask& long_task : long_tasks_) {
      const Task& task = *long_task.task;
      if (task.length <= first_step) break;
      segments_.push_back({.observations = task.observations + first_step * graph_.get_step_bytes(),
                           .length = std::min(segment_length_, task.length - first_step),
                           .initial_row = task.initial_row});
      configure_segment(segments_.back(), long_task, first_step);
    }
  }

  bool run_segment(std::size_t segment_index) {
    build_segments(
        segment_index, [&](Task& segment, SegmentedTask& long_task, std::size_t first_step) {
          // The rows may alias: `run_tasks_` reads the initial rows before it writes the final
          // rows.
          if (segment_index > 0) segment.initial_row = long_task.row.data();
          segment.final_row = long_task.row.data();
          segment.final_state = long_task.task->final_state;
          if (long_task.task->step_rows != nullptr)
            segment.step_rows = long_task.task->step_rows + first_step * graph_.state_count;
        });
    run_tasks_(segments_);
    for (std::size_t i = 0; i < segments_.size(); ++i) {
      SegmentedTask& long_task = long_tasks_[i];
      Task& task = *long_task.task;
      if (task.length > (segment_index + 1) * segment_length_) {
        if (precision_ == Precision::fixed32)
          long_task.cost_offset += normalize_row(long_task.row, graph_, precision_);
        if (task.path != nullptr) long_task.checkpoints.push_back(long_task.row);
        continue;
      }
      task.final_state = segments_[i].final_state;
      task.cost = segments_[i].cost + long_task.cost_offset;
      if (task.final_row == nullptr) continue;
      std::ranges::transform(long_task.row, task.final_row,
                             [&](double cost) { return cost + long_task.cost_offset; });
    }
    return !segments_.empty();
  }

  /// Maps each long task's state at the end of the segment to its state before the segment. The
  /// state of a task that ends before the segment is unchanged.
  std::vector<State> trace_segment(std::size_t segment_index, std::vector<State> states) {
    build_segments(segment_index,
                   [&](Task& segment, SegmentedTask& long_task, std::size_t first_step) {
                     if (segment_index > 0)
                       segment.initial_row = long_task.checkpoints[segment_index - 1].data();
                     segment.path = long_task.task->path.get_suffix(first_step);
                   });
    for (std::size_t i = 0; i < segments_.size(); ++i) segments_[i].final_state = states[i];
    run_tasks_(segments_);
    for (std::size_t i = 0; i < segments_.size(); ++i) states[i] = segments_[i].initial_state;
    return states;
  }

  std::size_t segment_length_;
  const Graph& graph_;
  Precision precision_;
  const RunTasksFunction& run_tasks_;
  std::vector<SegmentedTask> long_tasks_;
  std::vector<Task> segments_;
};

}  // namespace

void run_in_segments(std::span<Task> tasks, std::size_t segment_length, const Graph& graph,
                     Precision precision, const RunTasksFunction& run_tasks) {
  VITGEN_ASSERT(!tasks.empty() && segment_length > 0);
  SegmentedRun(segment_length, graph, precision, run_tasks).run_segmented_tasks(tasks);
}

}  // namespace vitgen
