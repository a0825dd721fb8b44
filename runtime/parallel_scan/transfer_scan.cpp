#include "runtime/parallel_scan/transfer_scan.hpp"
#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

struct BestPredecessor {
  State state = kNoState;
  double cost = kInfinity;
};

/// Returns the best source state in `row` for reaching `target` through the chunk. The cost
/// excludes `TransferMatrix::target_costs`.
BestPredecessor find_best_predecessor(const Row& row, const TransferMatrix& transfer,
                                      std::size_t target) {
  BestPredecessor best;
  for (State source = 0; source < row.size(); ++source) {
    const double cost =
        row[source] + (transfer.matrix.empty() ? transfer.source_costs[source]
                                               : transfer.matrix[source * row.size() + target]);
    if (cost < best.cost) best = {source, cost};
  }
  return best;
}

Row apply_transfer(const Row& row, const TransferMatrix& transfer) {
  if (transfer.matrix.empty()) {
    Row result = transfer.target_costs;
    const double entry_cost = row.empty() ? 0 : find_best_predecessor(row, transfer, 0).cost;
    for (double& cost : result) cost += entry_cost;
    return result;
  }
  Row result(row.size());
  for (std::size_t target = 0; target < row.size(); ++target)
    result[target] = find_best_predecessor(row, transfer, target).cost;
  return result;
}

}  // namespace

std::vector<TransferMatrix> compute_transfer_matrices(const Runner& runner,
                                                      std::span<const Task> chunks) {
  const std::size_t state_count = runner.get_graph().state_count;
  const Row identity = make_identity_matrix(state_count);
  std::vector<TransferMatrix> transfers(chunks.size());
  std::vector<Task> tasks;
  for (std::size_t chunk_index = 0; chunk_index < chunks.size(); ++chunk_index) {
    transfers[chunk_index].matrix.resize(state_count * state_count);
    for (std::size_t state = 0; state < state_count; ++state) {
      tasks.push_back({.observations = chunks[chunk_index].observations,
                       .length = chunks[chunk_index].length,
                       .initial_row = &identity[state * state_count],
                       .final_row = &transfers[chunk_index].matrix[state * state_count]});
    }
  }
  runner.run_tasks(tasks, Precision::float64);
  return transfers;
}

TransferScan::TransferScan(const Graph& graph, std::span<const TransferMatrix> transfers,
                           Row initial_row)
    : transfers_(transfers) {
  rows_.push_back(std::move(initial_row));
  for (const TransferMatrix& transfer : transfers) {
    Row next_row = apply_transfer(rows_.back(), transfer);
    const double min_cost = normalize_row(next_row, graph, Precision::float64, get_offset());
    if (min_cost == kInfinity) return;
    offset_ += min_cost;
    rows_.push_back(std::move(next_row));
  }
}

std::vector<State> TransferScan::trace_final_states(State final_state) const {
  VITGEN_ASSERT(!transfers_.empty() && get_possible_chunk_count() == transfers_.size());
  std::vector<State> states(transfers_.size(), final_state);
  for (std::size_t chunk_index = states.size() - 1; chunk_index > 0; --chunk_index) {
    states[chunk_index - 1] =
        find_best_predecessor(rows_[chunk_index], transfers_[chunk_index], states[chunk_index])
            .state;
  }
  return states;
}

}  // namespace vitgen
