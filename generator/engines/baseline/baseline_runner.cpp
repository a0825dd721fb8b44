#include "generator/engines/baseline/baseline_runner.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/core/cost_row.hpp"
#include "runtime/core/task_observations.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

/// One task's rows may use 1 / kMaxConcurrentTasks of the memory budget, as tasks run concurrently.
constexpr std::size_t kMaxConcurrentTasks = 16;

}  // namespace

BaselineRunner::BaselineRunner(WeightedModel model, const Options& options)
    : model_(std::move(model)), graph_(model_.get_graph()), options_(options) {}

RunnerCharacteristics BaselineRunner::get_characteristics(Precision /*precision*/) const {
  const double cycles = get_step_cycles();
  const std::size_t max_row_count =
      options_.memory / kMaxConcurrentTasks / (model_.state_count * sizeof(double));
  return {.latency_cycles = cycles,
          .throughput_cycles = cycles,
          .max_path_length = std::max<std::size_t>(max_row_count, 1)};
}

void BaselineRunner::run_tasks(std::span<Task> tasks, Precision /*precision*/) const {
  for (Task& task : tasks) {
    check_cancellation(options_);
    run_task(task);
  }
}

void BaselineRunner::load_emission_costs(const Task& task, std::size_t step,
                                         std::span<double> row) const {
  if (model_.code_count == 0) {
    for (State state = 0; state < model_.state_count; ++state) {
      row[state] = get_score_cost(graph_, task, step, state);
    }
    return;
  }
  const Symbol code = get_observed_code(graph_, task, step);
  std::ranges::fill(row, kInfinity);
  for (auto emission_index = model_.emission_offsets[code];
       emission_index < model_.emission_offsets[code + 1]; ++emission_index) {
    row[model_.emission_state[emission_index]] = model_.emission_cost[emission_index];
  }
}

void BaselineRunner::run_task(Task& task) const {
  const std::size_t state_count = model_.state_count;
  std::vector<double> final_row(state_count);
  std::vector<double> rows(task.path == nullptr ? 0 : task.length * state_count);
  Task recurrence_task = task;
  recurrence_task.final_row = final_row.data();
  if (task.path != nullptr) recurrence_task.step_rows = rows.data();
  run_recurrence(recurrence_task);
  if (task.final_row != nullptr) std::ranges::copy(final_row, task.final_row);

  const bool is_final_state_free = task.final_state == kNoState;
  if (is_final_state_free) task.final_state = find_best_final_state(final_row, graph_);
  task.cost = task.final_state == kNoState
                  ? kInfinity
                  : final_row[task.final_state] +
                        (is_final_state_free ? graph_.end_cost[task.final_state] : 0);
  if (task.path == nullptr || task.cost == kInfinity) return;

  State* const path = task.path.get_states();
  path[task.length - 1] = task.final_state;
  for (std::size_t step = task.length - 1; step > 0; --step) {
    path[step - 1] =
        find_predecessor_in_row({&rows[(step - 1) * state_count], state_count}, path[step], graph_);
  }
  if (task.initial_row != nullptr)
    task.initial_state = find_predecessor_in_row({task.initial_row, state_count}, path[0], graph_);
}

}  // namespace vitgen
