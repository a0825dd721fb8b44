#include "runtime/cpu/recurrence_driver.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/support/assert.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

template <class Cost>
std::size_t get_code_vector_count(const KernelContext<Cost>& context) {
  return context.sequence_count > 1 ? kMaxKernelSteps : kMaxKernelSteps / context.costs_per_vector;
}

/// Returns the maximum step count of one kernel call, which cannot be cancelled. Calls of a kernel
/// that folds symbols are not shortened, because their boundaries determine the float64 rounding.
template <class Cost>
std::uint32_t get_max_call_length(const KernelContext<Cost>& context) {
  constexpr double kMaxCallCycles = 15e6;
  const Kernel& kernel = context.kernel;
  const std::uint32_t step_count =
      context.emission_loader ? context.emission_loader->get_max_step_count() : kMaxKernelSteps;
  if (step_count * kernel.cycles_per_step <= kMaxCallCycles || kernel.symbols_per_code > 1)
    return step_count;
  return std::max(1U, static_cast<std::uint32_t>(kMaxCallCycles / kernel.cycles_per_step));
}

}  // namespace

template <class Cost>
std::size_t RecurrenceDriver<Cost>::get_buffer_size(const KernelContext<Cost>& context) {
  const Kernel& kernel = context.kernel;
  const std::size_t emission_vector_count =
      context.emission_loader
          ? std::size_t{context.emission_loader->get_max_step_count()} * kernel.state_vector_count +
                4
          : 0;
  return 3 * context.costs_per_row +
         (kernel.scratch_vector_count + get_code_vector_count(context) + emission_vector_count) *
             context.costs_per_vector;
}

template <class Cost>
RecurrenceDriver<Cost>::RecurrenceDriver(const KernelContext<Cost>& context,
                                         KernelFunction kernel_function,
                                         std::span<Task* const> tasks, Cost* buffer,
                                         const Options& options)
    : context_(context),
      kernel_function_(kernel_function),
      tasks_(tasks),
      cancellation_poller_(options),
      step_bytes_(context.graph.get_step_bytes()),
      bits_per_unit_(std::is_integral_v<Cost> ? 1 / context.graph.scale : 1),
      row_(buffer),
      row_pair_(row_ + context.costs_per_row),
      scratch_(row_pair_ + 2 * context.costs_per_row),
      codes_(scratch_ + context.kernel.scratch_vector_count * context.costs_per_vector),
      external_emissions_(codes_ + get_code_vector_count(context) * context.costs_per_vector) {
  // A lane that has no task, or whose task has ended, reads the longest task's observations.
  for (std::size_t lane = 0; lane < context.sequence_count; ++lane) {
    observations_[lane] = tasks[lane < tasks.size() ? lane : 0]->observations;
  }
  if (tasks.front()->initial_row == nullptr && tasks.front()->path == nullptr) return;
  std::fill_n(row_, context.costs_per_row, kImpossibleCost<Cost>);
  if (tasks.front()->initial_row == nullptr) return;
  for (State state = 0; state < context.graph.state_count; ++state) {
    const std::size_t position = context.kernel.state_positions[state];
    for (std::size_t lane = 0; position != kNoState && lane < tasks.size(); ++lane) {
      row_[position * context.sequence_count + lane] =
          to_units<Cost>(tasks[lane]->initial_row[state], context.graph.scale);
    }
  }
}

template <class Cost>
void RecurrenceDriver<Cost>::run_steps(std::size_t first_step, std::size_t end_step, Cost* history,
                                       bool stores_results) {
  const Kernel& kernel = context_.kernel;
  VITGEN_ASSERT(first_step < end_step && end_step <= tasks_.front()->length);
  const std::uint32_t max_step_count = get_max_call_length(context_);
  auto active_count = static_cast<std::uint32_t>(tasks_.size());
  while (tasks_[active_count - 1]->length <= first_step) --active_count;
  std::size_t steps_until_renormalization =
      first_step == 0
          ? kernel.renormalization_interval
          : kernel.renormalization_interval - first_step % kernel.renormalization_interval;

  for (std::size_t step = first_step; step < end_step;) {
    const std::size_t shortest_length = tasks_[active_count - 1]->length;
    const auto step_count = static_cast<std::uint32_t>(
        std::min({end_step - step, shortest_length - step, steps_until_renormalization,
                  std::size_t{max_step_count}}));
    load_inputs(step, step_count, active_count);
    KernelJob job{.previous_row = row_,
                  .rows = history != nullptr
                              ? history + (step - first_step) * context_.costs_per_row
                              : row_pair_,
                  .scratch = scratch_,
                  .codes = codes_,
                  .external_emissions = external_emissions_,
                  .step_count = step_count,
                  .row_index_mask = history != nullptr ? ~0U
                                    : kernel.in_place  ? 0U
                                                       : 1U,
                  .starts_sequence = step == 0 && tasks_.front()->initial_row == nullptr ? 1U : 0U};
    if (kernel.symbols_per_code > 1 && history == nullptr) {
      job.step_count = context_.ops.fold_codes(codes_, job.starts_sequence, step_count,
                                               kernel.symbols_per_code, context_.graph.code_count);
    }
    kernel_function_(kernel.plan, &job);
    const Cost* const last_row =
        static_cast<Cost*>(job.rows) +
        ((job.step_count - 1) & job.row_index_mask) * context_.costs_per_row;
    context_.ops.renormalize_row(last_row, kernel.state_vector_count, row_, offsets_.data());
    cancellation_poller_.add_work(step_count * kernel.cycles_per_step);

    step += step_count;
    steps_until_renormalization = steps_until_renormalization == step_count
                                      ? kernel.renormalization_interval
                                      : steps_until_renormalization - step_count;
    if (step < shortest_length) continue;
    const std::uint32_t previous_active_count = active_count;
    while (active_count > 0 && tasks_[active_count - 1]->length == step) --active_count;
    if (stores_results) store_results(active_count, previous_active_count);
  }
}

template <class Cost>
void RecurrenceDriver<Cost>::load_inputs(std::size_t first_step, std::uint32_t step_count,
                                         std::uint32_t active_count) {
  if (context_.graph.code_count != 0) {
    const std::size_t offset = first_step * step_bytes_;
    const std::size_t read_end = offset + round_up(step_count * step_bytes_, kCodeLoadBytes);
    if (context_.sequence_count == 1 || read_end <= tasks_.back()->length * step_bytes_) {
      context_.ops.load_codes(observations_.data(), offset, step_count, step_bytes_, codes_);
    } else {
      // Load the final block of a sequence from a copy, to avoid reading past its end.
      std::array<std::array<std::byte, kMaxKernelSteps * sizeof(Symbol)>, kMaxLaneCount> copies;
      std::array<const std::byte*, kMaxLaneCount> lane_pointers{};
      for (std::uint32_t lane = 0; lane < active_count; ++lane) {
        lane_pointers[lane] = observations_[lane] + offset;
        if (read_end <= tasks_[lane]->length * step_bytes_) continue;
        std::memcpy(copies[lane].data(), lane_pointers[lane], step_count * step_bytes_);
        lane_pointers[lane] = copies[lane].data();
      }
      std::fill(lane_pointers.begin() + active_count, lane_pointers.end(), lane_pointers.front());
      context_.ops.load_codes(lane_pointers.data(), 0, step_count, step_bytes_, codes_);
    }
  }
  if (context_.emission_loader)
    context_.emission_loader->load_emissions(observations_.data(), active_count, first_step,
                                             step_count, codes_, external_emissions_);
}

template <class Cost>
double RecurrenceDriver<Cost>::convert_to_bits(Cost cost, std::size_t lane) const {
  return (offsets_[lane] + cost) * bits_per_unit_;
}

template <class Cost>
void RecurrenceDriver<Cost>::export_row(const Cost* row, std::size_t lane, double* out) const {
  for (State state = 0; state < context_.graph.state_count; ++state) {
    const std::size_t position = context_.kernel.state_positions[state];
    out[state] = position == kNoState
                     ? kInfinity
                     : convert_to_bits(row[position * context_.sequence_count + lane], lane);
  }
}

template <class Cost>
void RecurrenceDriver<Cost>::store_results(std::uint32_t first_lane, std::uint32_t end_lane) {
  std::array<State, kMaxLaneCount> states;
  std::array<Cost, kMaxLaneCount> costs;
  context_.ops.find_best_state(context_.map, row_, context_.map.end_costs.data(), states.data(),
                               costs.data());
  for (std::uint32_t lane = first_lane; lane < end_lane; ++lane) {
    Task& task = *tasks_[lane];
    if (task.final_row != nullptr) export_row(row_, lane, task.final_row);
    if (task.final_state == kNoState) {
      task.cost = convert_to_bits(costs[lane], lane);
      if (task.cost != kInfinity) task.final_state = states[lane];
    } else {
      const std::size_t position = context_.kernel.state_positions[task.final_state];
      task.cost = position == kNoState
                      ? kInfinity
                      : convert_to_bits(row_[position * context_.sequence_count + lane], lane);
    }
  }
}

template class RecurrenceDriver<std::uint32_t>;
template class RecurrenceDriver<double>;

}  // namespace vitgen
