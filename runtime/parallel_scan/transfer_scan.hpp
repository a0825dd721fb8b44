#pragma once

#include <span>
#include <vector>

#include "runtime/core/cost_row.hpp"
#include "vitgen/distributed_chunks.hpp"

namespace vitgen {

/// Computes the dense transfer matrix of each chunk, with one float64 run per source state. Reads
/// only the `observations` and `length` of `chunks`.
std::vector<TransferMatrix> compute_transfer_matrices(const Runner& runner,
                                                      std::span<const Task> chunks);

/// The rows at the chunk boundaries of a sequence, as a min-plus prefix product:
///   row[k + 1][j] = min_i (row[k][i] + transfers[k][i][j])
class TransferScan {
 public:
  /// `initial_row` precedes the first chunk; it is empty if that chunk starts the sequence.
  TransferScan(const Graph& graph, std::span<const TransferMatrix> transfers, Row initial_row);

  /// Returns the number of leading chunks after which at least one state is possible.
  [[nodiscard]] std::size_t get_possible_chunk_count() const { return rows_.size() - 1; }
  /// Returns the normalized row before chunk `index`, for `index <= get_possible_chunk_count()`.
  [[nodiscard]] const Row& get_row(std::size_t index) const { return rows_[index]; }
  /// Returns the total that normalization subtracted from the last row.
  [[nodiscard]] double get_offset() const { return static_cast<double>(offset_); }
  /// Returns the state at the end of each chunk on the best path to `final_state`.
  [[nodiscard]] std::vector<State> trace_final_states(State final_state) const;

 private:
  std::span<const TransferMatrix> transfers_;
  std::vector<Row> rows_;
  long double offset_ = 0;
};

}  // namespace vitgen
