// The interface that an engine implements. Batching, chunking, streaming and the accuracy checks
// are implemented once on top of it, for all engines.
#pragma once

#include <cstddef>
#include <span>

#include "vitgen/contract.hpp"
#include "vitgen/path_pointer.hpp"

namespace vitgen {

/// One run of the Viterbi recurrence over consecutive steps t:
///   row[t][j] = min_i (row[t - 1][i] + edge_cost(i, j)) + emission_cost(j, observations[t])
/// A row holds Graph::state_count costs, in bits.
///
/// In fixed32 a cost is its unit count divided by Graph::scale, which preserves the parity bit. It
/// is converted back by rounding to the nearest unit and saturating at kFixed32SaturationCost.
struct Task {
  /// `length` validated observations of Graph::get_step_bytes() bytes each; `length` >= 1.
  const std::byte* observations = nullptr;
  std::size_t length = 0;
  /// The row before the first step, with a minimum near 0. Null starts a new sequence.
  const double* initial_row = nullptr;
  /// If set, receives the row after the last step, without end costs.
  double* final_row = nullptr;
  /// If set, receives the `length` states of the best path to `final_state`. Ties resolve to the
  /// lowest state index.
  PathPointer path{};
  /// If set, receives the row after every step. Requires float64 and a null `path`.
  double* step_rows = nullptr;

  /// Input and output: the state at the last step. kNoState is replaced by the best state, end
  /// costs included (the lowest index on ties), unless no state is possible.
  State final_state = kNoState;
  /// Output: the cost of `final_state`, including its end cost if the input was kNoState.
  double cost = 0;
  /// Output, if `path` and `initial_row` are set: the path's state in `initial_row`.
  State initial_state = kNoState;
  // If `cost` is infinite or saturated, `path` and `initial_state` are unspecified.
};

/// The sum over all paths of one whole sequence.
struct SumProductTask {
  /// As in Task.
  const std::byte* observations = nullptr;
  std::size_t length = 0;
  /// If set, receives Graph::state_count posteriors per step. They are unspecified if the sequence
  /// is impossible.
  double* posteriors = nullptr;
  /// Output: the natural log of the sequence's probability, end weights included, or -inf.
  double log_likelihood = 0;
};

/// The cost estimates and limits that callers use to partition work for a Runner. They depend on
/// neither the thread count nor the compile cache, so results do not either.
struct RunnerCharacteristics {
  /// The number of equal-length tasks that run in the time of one; 1 if batching has no benefit.
  std::size_t lane_count = 1;
  /// The task count that saturates the runner. 1 disables chunking of long sequences.
  std::size_t concurrent_task_count = 1;
  /// Estimated cycles per step of a single task, and per step of each task in a full batch.
  double latency_cycles = 1;
  double throughput_cycles = 1;
  /// The maximum length of a task with a path that stays within the memory budget.
  std::size_t max_path_length = std::size_t{1} << 20;
  /// The fixed overhead of the extra runs that chunking a task needs, in steps of a single task.
  std::size_t chunking_overhead_steps = 0;
  /// Whether Task::path may point to bytes.
  bool supports_byte_paths = false;
};

/// Runs tasks for one model. It is thread-safe.
class Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  Runner(Runner&&) = delete;
  Runner& operator=(Runner&&) = delete;
  virtual ~Runner() = default;

  [[nodiscard]] virtual const Graph& get_graph() const = 0;
  [[nodiscard]] virtual RunnerCharacteristics get_characteristics(Precision precision) const = 0;

  /// `tasks` must be independent and have the same pointers set, except for `initial_row`.
  /// `precision` may be fixed32 only if Graph::scale is not 0.
  virtual void run_tasks(std::span<Task> tasks, Precision precision) const = 0;

  /// Whether this engine implements `run_sum_product_tasks`. If not, sum-product runs on the CPU.
  [[nodiscard]] virtual bool supports_sum_product(bool /*needs_posteriors*/) const { return false; }
  /// Either all or none of `tasks` have `posteriors`.
  virtual void run_sum_product_tasks(std::span<SumProductTask> /*tasks*/) const {}
};

}  // namespace vitgen
