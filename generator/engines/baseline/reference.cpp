#include "generator/engines/baseline/reference.hpp"

#include <algorithm>
#include <vector>

#include "generator/engines/baseline/baseline_runner.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

class ReferenceRunner final : public BaselineRunner {
 public:
  using BaselineRunner::BaselineRunner;

 private:
  void run_recurrence(const Task& task) const override {
    std::vector<double> next_row(get_weighted_model().state_count);
    const double* previous_row = task.initial_row;
    CancellationPoller poller = create_cancellation_poller();
    for (std::size_t step = 0; step < task.length; ++step) {
      poller.add_work(get_step_cycles());
      load_emission_costs(task, step, next_row);
      for (State state = 0; state < get_weighted_model().state_count; ++state) {
        next_row[state] += previous_row == nullptr ? get_weighted_model().start_cost[state]
                                                   : compute_min_incoming_cost(previous_row, state);
      }
      std::ranges::copy(next_row, task.final_row);
      if (task.step_rows != nullptr)
        std::ranges::copy(next_row, task.step_rows + step * next_row.size());
      previous_row = task.final_row;
    }
  }

  [[nodiscard]] double compute_min_incoming_cost(const double* previous_row, State state) const {
    const WeightedModel& model = get_weighted_model();
    double min_cost = kInfinity;
    for (auto edge_index = model.edge_offsets[state]; edge_index < model.edge_offsets[state + 1];
         ++edge_index) {
      min_cost = std::min(
          min_cost, previous_row[model.edge_source[edge_index]] + model.edge_cost[edge_index]);
    }
    return min_cost;
  }
};

}  // namespace

std::shared_ptr<const Runner> make_reference_runner(const Model& model, const Options& options) {
  return std::make_shared<ReferenceRunner>(create_weighted_model(model, /*use_float64=*/true),
                                           options);
}

}  // namespace vitgen
