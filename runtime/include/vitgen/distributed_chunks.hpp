// Distributed Viterbi decoding of one sequence whose chunks are in different processes.
//   1. `map_chunk` computes the transfer matrix of each chunk, independently of the others.
//   2. `connect_chunks` multiplies the matrices and determines the final state of each chunk.
//   3. `trace_chunk` finds each chunk's path between its boundary states, again independently.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vitgen/decoder.hpp"

namespace vitgen {

/// The min-plus transfer matrix of a chunk: M[i][j] is the minimum cost, in bits, from state i
/// before the chunk to state j at its last step. For most models M converges to rank one, and is
/// then stored as two vectors.
struct TransferMatrix {
  /// The rank-one form: M[i][j] = source_costs[i] + target_costs[j]. `source_costs` is empty for
  /// the first chunk of a sequence.
  std::vector<double> source_costs{};
  std::vector<double> target_costs{};
  /// The dense N x N form in row-major order; empty if the rank-one form is used.
  std::vector<double> matrix{};

  bool operator==(const TransferMatrix&) const = default;
};

/// The serialized form is machine-independent. `parse_transfer` throws Error for invalid `bytes`.
std::string serialize_transfer(const TransferMatrix& transfer);
TransferMatrix parse_transfer(std::string_view bytes);

/// Computes the transfer matrix of `chunk`, which must not be empty. `is_first_chunk` is whether
/// it starts its sequence.
TransferMatrix map_chunk(const Decoder& decoder, Sequence chunk, bool is_first_chunk);

struct ChunkConnection {
  /// See Result::log_prob.
  double log_prob = 0;
  /// The state at the last step of each chunk; empty if the sequence is impossible.
  std::vector<State> final_states{};
};

/// `transfers` holds the matrices of all chunks of one sequence, in order.
ChunkConnection connect_chunks(const Graph& graph, std::span<const TransferMatrix> transfers);

/// Returns the best path through `chunk` that ends in `final_state`. `initial_state` is the final
/// state of the preceding chunk, or kNoState for the first chunk. Throws Error if no path exists.
std::vector<State> trace_chunk(const Decoder& decoder, Sequence chunk, State initial_state,
                               State final_state);

}  // namespace vitgen
