#include "generator/engines/baseline/graphblas/graphblas.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>
#include <utility>
#include <vector>

#include "generator/engines/baseline/baseline_runner.hpp"
#include "generator/engines/baseline/graphblas/algebra.hpp"
#include "generator/engines/baseline/graphblas/level.hpp"
#include "runtime/core/task_observations.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

using graphblas::CostSemiring;
using graphblas::Matrix;
using graphblas::Vector;

/// The approximate fixed cost of one GraphBLAS operation.
constexpr double kCallOverheadCycles = 2000;

class GraphblasRunner final : public BaselineRunner {
 public:
  GraphblasRunner(WeightedModel model, CostSemiring semiring, std::size_t level,
                  const Options& options)
      : BaselineRunner(std::move(model), options),
        level_(level),
        algebra_(get_weighted_model().state_count, semiring, options.threads),
        b_(algebra_.create_vector(get_weighted_model().start_cost)),
        t_(algebra_.create_transition_matrix(get_weighted_model())) {
    for (Symbol code = 0; code < get_weighted_model().code_count; ++code) {
      const std::size_t first_index = get_weighted_model().emission_offsets[code];
      const std::size_t emission_count =
          get_weighted_model().emission_offsets[code + 1] - first_index;
      p_.push_back(algebra_.create_vector(
          std::span(get_weighted_model().emission_state).subspan(first_index, emission_count),
          std::span(get_weighted_model().emission_cost).subspan(first_index, emission_count)));
      if (level_ == 0) continue;
      pb_.push_back(algebra_.compute_vector_sum(p_.back(), b_));
      pt_.push_back(algebra_.multiply_matrices(algebra_.create_diagonal_matrix(p_.back()), t_));
    }
    if (level_ < 2) return;
    for (Symbol symbol = 0; symbol < get_weighted_model().symbol_count; ++symbol)
      append_products(pt_[symbol], 1);
  }

  [[nodiscard]] bool supports_sum_product(bool needs_posteriors) const override {
    return !needs_posteriors;
  }

  void run_sum_product_tasks(std::span<SumProductTask> tasks) const override {
    std::call_once(log_runner_flag_, [this] {
      log_runner_ = std::make_unique<GraphblasRunner>(get_weighted_model(), CostSemiring::log,
                                                      level_, get_options());
    });
    for (SumProductTask& task : tasks)
      task.log_likelihood = log_runner_->compute_log_likelihood(task);
  }

 private:
  /// Requires CostSemiring::log.
  [[nodiscard]] double compute_log_likelihood(const SumProductTask& task) const {
    check_cancellation(get_options());
    std::vector<double> row(get_weighted_model().state_count);
    run_recurrence(
        {.observations = task.observations, .length = task.length, .final_row = row.data()});
    std::ranges::transform(row, get_graph().end_cost, row.begin(), std::plus{});
    const double min_cost = std::ranges::min(row);
    if (min_cost == kInfinity) return -kInfinity;
    double sum = 0;
    for (const double cost : row) sum += std::exp2(min_cost - cost);
    return std::log(sum) - (min_cost * std::numbers::ln2);
  }

  /// Appends the product of every `level_`-symbol string that starts with the `length` symbols
  /// folded into `prefix`. Depth-first order retains only one product of each shorter length.
  void append_products(const Matrix& prefix, std::size_t length) {
    for (Symbol symbol = 0; symbol < get_weighted_model().symbol_count; ++symbol) {
      Matrix extended_product = algebra_.multiply_matrices(pt_[symbol], prefix);
      if (length + 1 < level_) {
        append_products(extended_product, length + 1);
      } else {
        products_.push_back(std::move(extended_product));
      }
    }
  }

  /// Returns the product for the `level_` steps from `first_step`, or null if the task ends sooner,
  /// requests every row, or has an ambiguity code in that range.
  [[nodiscard]] const Matrix* find_product(const Task& task, std::size_t first_step) const {
    if (products_.empty() || task.step_rows != nullptr || first_step + level_ > task.length)
      return nullptr;
    std::size_t product_index = 0;
    for (std::size_t step = first_step; step < first_step + level_; ++step) {
      const Symbol code = get_observed_code(get_graph(), task, step);
      if (code >= get_weighted_model().symbol_count) return nullptr;
      product_index = product_index * get_weighted_model().symbol_count + code;
    }
    return &products_[product_index];
  }

  /// Computes result = P(step) x incoming_costs. P is diagonal, so an element-wise sum is fastest.
  void apply_emissions(const Vector& result, const Task& task, std::size_t step,
                       const Vector& incoming_costs) const {
    if (get_weighted_model().code_count > 0)
      return algebra_.add_vectors(result, p_[get_observed_code(get_graph(), task, step)],
                                  incoming_costs);
    std::vector<double> row(get_weighted_model().state_count);
    load_emission_costs(task, step, row);
    algebra_.add_vectors(result, algebra_.create_vector(row), incoming_costs);
  }

  /// Advances `row` starting at `step`, and returns the number of steps consumed.
  std::size_t advance_row(Vector& row, Vector& scratch_row, const Task& task,
                          std::size_t step) const {
    const bool is_initial_step = step == 0 && task.initial_row == nullptr;
    if (level_ == 0) {
      if (!is_initial_step) algebra_.multiply_matrix_vector(scratch_row, t_, row);
      apply_emissions(row, task, step, is_initial_step ? b_ : scratch_row);
      return 1;
    }
    if (is_initial_step) {
      algebra_.copy_vector(row, pb_[get_observed_code(get_graph(), task, step)]);
      return 1;
    }
    const Matrix* product = find_product(task, step);
    algebra_.multiply_matrix_vector(
        scratch_row,
        product != nullptr ? *product : pt_[get_observed_code(get_graph(), task, step)], row);
    std::swap(row, scratch_row);
    return product != nullptr ? level_ : 1;
  }

  void run_recurrence(const Task& task) const override {
    const std::size_t state_count = get_weighted_model().state_count;
    Vector row =
        algebra_.create_vector({task.initial_row, task.initial_row == nullptr ? 0 : state_count});
    Vector scratch_row = algebra_.create_vector();
    CancellationPoller poller = create_cancellation_poller();
    for (std::size_t step = 0; step < task.length;) {
      poller.add_work(get_step_cycles() + kCallOverheadCycles);
      step += advance_row(row, scratch_row, task, step);
      if (task.step_rows != nullptr)
        algebra_.extract_row(row, task.step_rows + (step - 1) * state_count);
    }
    algebra_.extract_row(row, task.final_row);
  }

  std::size_t level_;
  graphblas::CostAlgebra algebra_;
  // The paper's B, T', P, PB and PT; the last three have one element per code.
  Vector b_;
  Matrix t_;
  std::vector<Vector> p_;
  std::vector<Vector> pb_;
  std::vector<Matrix> pt_;
  /// One product for each string of `level_` symbols, in lexicographic order.
  std::vector<Matrix> products_;
  /// The same model in the log semiring, created on first use.
  mutable std::once_flag log_runner_flag_;
  mutable std::unique_ptr<const GraphblasRunner> log_runner_;
};

}  // namespace

std::shared_ptr<const Runner> make_graphblas_runner(const Model& model,
                                                    const GraphblasOptions& graphblas,
                                                    const Options& options) {
  WeightedModel weighted_model = create_weighted_model(model, /*use_float64=*/true);
  const std::size_t level = graphblas::choose_level(weighted_model, graphblas, options.memory);
  return std::make_shared<GraphblasRunner>(
      std::move(weighted_model),
      graphblas.use_float32 ? CostSemiring::min_plus_float32 : CostSemiring::min_plus, level,
      options);
}

bool is_built_with_graphblas() { return true; }

}  // namespace vitgen
