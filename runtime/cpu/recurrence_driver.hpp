#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "runtime/cpu/kernel_context.hpp"
#include "runtime/support/parallel.hpp"
#include "vitgen/runner.hpp"

namespace vitgen {

/// Runs the recurrence for a group of tasks in lockstep, one per lane: loads their observations,
/// calls the kernel and renormalizes the row after each call. It polls for cancellation.
template <class Cost>
class RecurrenceDriver {
 public:
  /// Returns the required size of the constructor's `buffer`, in Cost elements.
  static std::size_t get_buffer_size(const KernelContext<Cost>& context);

  /// `tasks` must be sorted by decreasing length, and either all or none must have an initial row.
  RecurrenceDriver(const KernelContext<Cost>& context, KernelFunction kernel_function,
                   std::span<Task* const> tasks, Cost* buffer, const Options& options);

  /// Runs the steps [first_step, end_step), and stores all results except the path for each task
  /// that ends in that range. If `history` is not null, it receives the row after each step.
  void advance_steps(std::size_t first_step, std::size_t end_step, Cost* history) {
    run_steps(first_step, end_step, history, true);
  }

  /// Recomputes steps from the current contents of `get_row()`, without storing task results.
  void replay_steps(std::size_t first_step, std::size_t end_step, Cost* history) {
    run_steps(first_step, end_step, history, false);
  }

  /// Returns the row before the next step.
  [[nodiscard]] Cost* get_row() const { return row_; }

  /// Writes the costs of `lane` in `row` to `out` in the format of Task rows: in bits, by state.
  void export_row(const Cost* row, std::size_t lane, double* out) const;

 private:
  void run_steps(std::size_t first_step, std::size_t end_step, Cost* history, bool stores_results);
  void load_inputs(std::size_t first_step, std::uint32_t step_count, std::uint32_t active_count);
  void store_results(std::uint32_t first_lane, std::uint32_t end_lane);
  [[nodiscard]] double convert_to_bits(Cost cost, std::size_t lane) const;

  const KernelContext<Cost>& context_;
  KernelFunction kernel_function_;
  std::span<Task* const> tasks_;
  CancellationPoller cancellation_poller_;
  std::size_t step_bytes_;
  double bits_per_unit_;
  Cost* row_;
  Cost* row_pair_;
  Cost* scratch_;
  Cost* codes_;
  Cost* external_emissions_;
  std::array<const std::byte*, kMaxLaneCount> observations_;
  /// The total that renormalization has subtracted from each sequence, in fixed-point units.
  std::array<double, kMaxLaneCount> offsets_{};
};

}  // namespace vitgen
