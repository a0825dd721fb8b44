// Selects one of three strategies for a long task: speculative chunks if the model converges to
// rank one, transfer matrices if it does not but has few states, and otherwise a sequential run.
// The selection depends only on the model and the observations, never on the thread count.
#include "runtime/parallel_scan/chunk_scheduler.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <vector>

#include "runtime/parallel_scan/speculative_chunks.hpp"
#include "runtime/parallel_scan/transfer_scan.hpp"
#include "runtime/support/aligned_memory.hpp"
#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kDefaultChunkLength = 1 << 14;
constexpr std::size_t kMinChunkLength = 512;

/// A long task is split if the batch would fill fewer lane groups than this for its duration.
constexpr std::size_t kMinLaneGroupCount = 4;
/// The limit on the total element count of a task's transfer matrices.
constexpr std::size_t kMaxTransferElementCount = 1 << 22;

std::size_t count_chunks(const RunnerCharacteristics& characteristics, std::size_t length) {
  const bool is_multithreaded =
      characteristics.throughput_cycles * static_cast<double>(length) > kMultithreadCycleThreshold;
  const std::size_t group_count = std::max<std::size_t>(
      length / kDefaultChunkLength / characteristics.lane_count, is_multithreaded ? 2 : 1);
  // Thread counts are usually powers of two.
  const std::size_t requested_count =
      round_up(group_count, std::bit_floor(std::min<std::size_t>(group_count, 4))) *
      characteristics.lane_count;
  return std::min(
      {requested_count, characteristics.concurrent_task_count, length / kMinChunkLength});
}

std::vector<Task> split_into_chunks(const Task& task, std::size_t chunk_count,
                                    std::size_t step_bytes) {
  VITGEN_ASSERT(chunk_count > 0);
  // The length is an odd multiple of `alignment`; otherwise all lanes use the same cache sets.
  const std::size_t mean_length = (task.length + chunk_count - 1) / chunk_count;
  const std::size_t alignment = mean_length < kDefaultChunkLength / 4 ? 16 : 64;
  const std::size_t length = round_up(mean_length, alignment) | alignment;
  std::vector<Task> chunks;
  for (std::size_t first_step = 0; first_step < task.length; first_step += length) {
    chunks.push_back({.observations = task.observations + first_step * step_bytes,
                      .length = std::min(length, task.length - first_step),
                      .path = task.path.get_suffix(first_step)});
  }
  return chunks;
}

bool run_with_transfer_matrices(const Runner& runner, Task& task, std::vector<Task> chunks,
                                Precision /*always float64*/) {
  const Graph& graph = runner.get_graph();
  const std::vector<TransferMatrix> transfers = compute_transfer_matrices(runner, chunks);
  const TransferScan scan(graph, transfers,
                          Row(task.initial_row, task.initial_row + graph.state_count));
  Row final_row = scan.get_possible_chunk_count() == chunks.size()
                      ? scan.get_row(chunks.size())
                      : Row(graph.state_count, kInfinity);
  for (double& cost : final_row) cost += scan.get_offset();
  if (task.final_row != nullptr) std::copy(final_row.begin(), final_row.end(), task.final_row);
  if (task.final_state == kNoState) {
    task.final_state = find_best_final_state(final_row, graph);
    task.cost = task.final_state == kNoState
                    ? kInfinity
                    : final_row[task.final_state] + graph.end_cost[task.final_state];
  } else {
    task.cost = final_row[task.final_state];
  }
  if (task.path == nullptr || task.cost == kInfinity) return true;

  // Each chunk starts from the unit row of its known state, so rounding cannot select another.
  const std::vector<State> final_states = scan.trace_final_states(task.final_state);
  std::vector<Row> initial_rows{scan.get_row(0)};
  for (const State state : final_states)
    initial_rows.push_back(make_unit_row(graph.state_count, state));
  for (std::size_t index = 0; index < chunks.size(); ++index) {
    chunks[index].initial_row = initial_rows[index].data();
    chunks[index].final_state = final_states[index];
  }
  runner.run_tasks(chunks, Precision::float64);
  task.initial_state = chunks.front().initial_state;
  return true;
}

bool should_use_transfer_matrices(const Graph& graph, const RunnerCharacteristics& characteristics,
                                  const Task& task, Precision precision) {
  // A path needs one more run, and its traceback about as much again. float64 has half the lanes.
  const double run_count = graph.state_count + (task.path == nullptr ? 0 : 2);
  const double cycles_per_run =
      characteristics.throughput_cycles * (precision == Precision::fixed32 ? 2 : 1);
  return run_count * cycles_per_run <
         0.55 * characteristics.latency_cycles * (task.path == nullptr ? 1 : 2);
}

/// Splits `task` and passes the chunks to `run_strategy`, which returns false if it does not apply.
/// The first step of a sequence runs separately, so that every chunk has an initial row and all can
/// share a lane group.
template <class Strategy>
bool run_in_chunks(const Runner& runner, Task& task, Precision precision, std::size_t chunk_count,
                   Strategy run_strategy) {
  const Graph& graph = runner.get_graph();
  if (task.initial_row != nullptr)
    return run_strategy(runner, task, split_into_chunks(task, chunk_count, graph.get_step_bytes()),
                        precision);

  Row row(graph.state_count);
  Task first_step_task{.observations = task.observations, .length = 1, .final_row = row.data()};
  run_single_task(runner, first_step_task, precision);
  const double offset = normalize_row(row, graph, precision);
  Task remainder = task;
  remainder.observations += graph.get_step_bytes();
  remainder.length -= 1;
  remainder.initial_row = row.data();
  remainder.path = task.path.get_suffix(1);
  if (!run_strategy(runner, remainder,
                    split_into_chunks(remainder, chunk_count, graph.get_step_bytes()), precision))
    return false;

  task.final_state = remainder.final_state;
  task.cost = offset + remainder.cost;
  if (task.path != nullptr) task.path.set_state(0, remainder.initial_state);
  for (State state = 0; task.final_row != nullptr && state < graph.state_count; ++state)
    task.final_row[state] += offset;
  return true;
}

}  // namespace

bool should_split_task(const RunnerCharacteristics& characteristics, std::size_t length) {
  const std::size_t chunk_count = count_chunks(characteristics, length);
  if (length <= characteristics.chunking_overhead_steps || chunk_count < 2) return false;
  const double chunked_cycles =
      characteristics.throughput_cycles * static_cast<double>(characteristics.lane_count) /
      static_cast<double>(std::min(chunk_count, characteristics.lane_count));
  // For chunks of kMinChunkLength steps, boundary work adds more than half of the run time.
  const double overhead =
      1.15 + 0.6 * static_cast<double>(chunk_count * kMinChunkLength) / static_cast<double>(length);
  return overhead * chunked_cycles < characteristics.latency_cycles ||
         (length >= 2 * kDefaultChunkLength &&
          characteristics.latency_cycles * static_cast<double>(length) >
              2 * kMultithreadCycleThreshold);
}

std::size_t compute_max_unsplit_length(const RunnerCharacteristics& characteristics,
                                       std::span<const Task> tasks) {
  std::size_t total_length = 0;
  for (const Task& task : tasks) total_length += task.length;
  const std::size_t amortized_length =
      total_length / (kMinLaneGroupCount * characteristics.lane_count);
  if (characteristics.chunking_overhead_steps == 0) return amortized_length;
  std::vector<std::size_t> lengths{amortized_length};
  for (const Task& task : tasks) {
    if (task.length > amortized_length) lengths.push_back(task.length);
  }
  // Split tasks run one after another, while the unsplit batch takes the time of its longest task.
  std::ranges::sort(lengths, std::greater{});
  const auto estimate_total_steps = [&](std::size_t split_count) {
    return split_count * characteristics.chunking_overhead_steps + lengths[split_count];
  };
  std::size_t best_split_count = 0;
  for (std::size_t split_count = 1; split_count < lengths.size(); ++split_count) {
    if (estimate_total_steps(split_count) < estimate_total_steps(best_split_count))
      best_split_count = split_count;
  }
  return lengths[best_split_count];
}

std::optional<Precision> try_run_chunked_task(const Runner& runner, Task& task,
                                              Precision precision) {
  VITGEN_ASSERT(task.length > 0 && task.step_rows == nullptr);
  const RunnerCharacteristics characteristics = runner.get_characteristics(precision);
  if (!should_split_task(characteristics, task.length)) return std::nullopt;
  const std::size_t chunk_count = count_chunks(characteristics, task.length);
  if (run_in_chunks(runner, task, precision, chunk_count, run_speculative_chunks)) return precision;
  const std::size_t state_count = runner.get_graph().state_count;
  const std::size_t matrix_count =
      std::min(chunk_count, kMaxTransferElementCount / state_count / state_count);
  if (matrix_count < 2 ||
      !should_use_transfer_matrices(runner.get_graph(), characteristics, task, precision))
    return std::nullopt;
  run_in_chunks(runner, task, Precision::float64, matrix_count, run_with_transfer_matrices);
  return Precision::float64;
}

Precision run_chunked_task(const Runner& runner, Task& task, Precision precision) {
  if (const std::optional<Precision> used_precision = try_run_chunked_task(runner, task, precision))
    return *used_precision;
  run_single_task(runner, task, precision);
  return precision;
}

}  // namespace vitgen
