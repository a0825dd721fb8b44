#include "vitgen/distributed_chunks.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/core/observations.hpp"
#include "runtime/parallel_scan/transfer_scan.hpp"
#include "runtime/support/aligned_memory.hpp"
#include "runtime/viterbi/stream_impl.hpp"

namespace vitgen {
namespace {

/// Returns the rank-one form of `matrix`, if its normalized rows are equal up to rounding error.
std::optional<TransferMatrix> factor_rank_one(const Row& matrix, const Graph& graph) {
  const std::size_t state_count = graph.state_count;
  TransferMatrix result{.source_costs = Row(state_count), .target_costs = {}};
  for (std::size_t source = 0; source < state_count; ++source) {
    Row row(&matrix[source * state_count], &matrix[source * state_count] + state_count);
    result.source_costs[source] = normalize_row(row, graph, Precision::float64);
    if (result.source_costs[source] == kInfinity) continue;
    if (result.target_costs.empty()) result.target_costs = row;
    if (!std::equal(row.begin(), row.end(), result.target_costs.begin(), [](double a, double b) {
          return a == b || std::abs(a - b) <= 1e-11 * (100 + std::min(a, b));
        })) {
      return std::nullopt;
    }
  }
  result.target_costs.resize(state_count, kInfinity);
  return result;
}

/// Returns the row after `sequence`. An empty `initial_row` starts a new sequence.
Row compute_final_row(const Decoder& decoder, Sequence sequence, Row initial_row) {
  Stream::Impl stream(decoder.get_impl(), {.path = false},
                      {.row = std::move(initial_row), .absolute_tolerance = 0});
  stream.push_block(sequence);
  return stream.get_costs();
}

/// Advances each row of `matrix`, which is the run from one source state, through `block`.
void extend_matrix(const Decoder& decoder, Sequence block, std::uint64_t first_step, Row& matrix) {
  const Graph& graph = decoder.get_graph();
  AlignedBuffer<std::byte> conversion_buffer;
  conversion_buffer.reserve(get_conversion_buffer_size(graph, block));
  const std::byte* const observations =
      convert_observations(*decoder.get_impl(), block, conversion_buffer.data(), {{}, first_step});
  Row initial_rows = matrix;
  Row offsets;
  std::vector<Task> tasks;
  for (std::size_t row_offset = 0; row_offset < matrix.size(); row_offset += graph.state_count) {
    const double offset = normalize_row(std::span(&initial_rows[row_offset], graph.state_count),
                                        graph, Precision::float64);
    if (offset == kInfinity) continue;
    offsets.push_back(offset);
    tasks.push_back({.observations = observations,
                     .length = block.length,
                     .initial_row = &initial_rows[row_offset],
                     .final_row = &matrix[row_offset]});
  }
  decoder.get_runner().run_tasks(tasks, Precision::float64);
  for (std::size_t task_index = 0; task_index < tasks.size(); ++task_index) {
    for (double& cost : std::span(tasks[task_index].final_row, graph.state_count))
      cost += offsets[task_index];
  }
}

void check_shapes(const Graph& graph, std::span<const TransferMatrix> transfers) {
  const std::size_t state_count = graph.state_count;
  for (std::size_t chunk_index = 0; chunk_index < transfers.size(); ++chunk_index) {
    const TransferMatrix& transfer = transfers[chunk_index];
    const bool has_valid_shape =
        transfer.matrix.empty()
            ? transfer.target_costs.size() == state_count &&
                  transfer.source_costs.size() == (chunk_index == 0 ? 0 : state_count)
            : chunk_index > 0 && transfer.matrix.size() == state_count * state_count;
    if (!has_valid_shape) {
      throw Error("chunk " + std::to_string(chunk_index) +
                  " was mapped with another model, or `first` was not true for exactly chunk 0");
    }
  }
}

}  // namespace

TransferMatrix map_chunk(const Decoder& decoder, Sequence chunk, bool is_first_chunk) {
  if (chunk.length == 0) throw Error("a chunk must have at least one step");
  if (is_first_chunk) return {.target_costs = compute_final_row(decoder, chunk, {})};

  const Graph& graph = decoder.get_graph();
  const std::size_t state_count = graph.state_count;
  if (state_count * state_count * sizeof(double) > decoder.get_impl()->options.memory / 4) {
    throw Error("a transfer matrix for " + std::to_string(state_count) +
                " states exceeds the memory budget; increase it, or decode without chunks");
  }
  Row matrix = make_identity_matrix(state_count);
  // Once the matrix has rank one, a single run suffices for the rest of the chunk.
  for (std::size_t processed_count = 0; processed_count < chunk.length;) {
    const std::size_t step_count = std::min(std::clamp<std::size_t>(processed_count, 64, 1 << 16),
                                            chunk.length - processed_count);
    extend_matrix(decoder, chunk.get_subsequence(processed_count, step_count), processed_count,
                  matrix);
    processed_count += step_count;
    if (std::optional<TransferMatrix> converged = factor_rank_one(matrix, graph)) {
      if (processed_count < chunk.length) {
        converged->target_costs = compute_final_row(
            decoder, chunk.get_subsequence(processed_count, chunk.length - processed_count),
            converged->target_costs);
      }
      return *std::move(converged);
    }
  }
  return {.matrix = std::move(matrix)};
}

ChunkConnection connect_chunks(const Graph& graph, std::span<const TransferMatrix> transfers) {
  if (transfers.empty()) return {};
  check_shapes(graph, transfers);
  const TransferScan scan(graph, transfers, {});
  if (scan.get_possible_chunk_count() < transfers.size()) return {-kInfinity};
  const Row& row = scan.get_row(transfers.size());
  const State final_state = find_best_final_state(row, graph);
  if (final_state == kNoState) return {-kInfinity};
  return {to_log_prob(scan.get_offset() + row[final_state] + graph.end_cost[final_state]),
          scan.trace_final_states(final_state)};
}

std::vector<State> trace_chunk(const Decoder& decoder, Sequence chunk, State initial_state,
                               State final_state) {
  const std::uint32_t state_count = decoder.get_graph().state_count;
  if (chunk.length == 0 || final_state >= state_count ||
      (initial_state != kNoState && initial_state >= state_count)) {
    throw Error("trace_chunk requires a non-empty chunk and boundary states below " +
                std::to_string(state_count));
  }
  Stream::Impl stream(
      decoder.get_impl(), {},
      {.row = initial_state == kNoState ? Row() : make_unit_row(state_count, initial_state),
       .absolute_tolerance = 0});
  stream.push_block(chunk);
  if (stream.finish_sequence(final_state).died_at)
    throw Error("no path through the chunk connects its initial and final states");
  return stream.take_path();
}

}  // namespace vitgen
