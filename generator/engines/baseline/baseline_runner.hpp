#pragma once

#include <cstddef>
#include <span>

#include "generator/ir/weighted_model.hpp"
#include "runtime/support/parallel.hpp"
#include "vitgen/options.hpp"
#include "vitgen/runner.hpp"

namespace vitgen {

/// The base class of the reference and GraphBLAS engines. It runs one task at a time in float64 and
/// traces paths back through stored rows. A subclass implements only the recurrence.
class BaselineRunner : public Runner {
 public:
  /// `model.scale` must be 0.
  BaselineRunner(WeightedModel model, const Options& options);

  [[nodiscard]] const Graph& get_graph() const final { return graph_; }
  [[nodiscard]] RunnerCharacteristics get_characteristics(Precision precision) const final;
  void run_tasks(std::span<Task> tasks, Precision precision) const final;

 protected:
  /// Returns the estimated cycles of one step.
  [[nodiscard]] double get_step_cycles() const {
    return 2.0 * static_cast<double>(model_.edge_cost.size() + model_.state_count);
  }
  [[nodiscard]] CancellationPoller create_cancellation_poller() const {
    return CancellationPoller(options_);
  }

  /// Writes `task.final_row`, which is never null, and `task.step_rows` if that is not null.
  virtual void run_recurrence(const Task& task) const = 0;

  [[nodiscard]] const Options& get_options() const { return options_; }
  [[nodiscard]] const WeightedModel& get_weighted_model() const { return model_; }
  /// Writes each state's emission cost for the observation at `step` into `row`.
  void load_emission_costs(const Task& task, std::size_t step, std::span<double> row) const;

 private:
  void run_task(Task& task) const;

  WeightedModel model_;
  Graph graph_;
  Options options_;
};

}  // namespace vitgen
