// Kernels store rows of costs but no backpointers. Traceback uses these tables to recompute only
// the predecessors on the path: argmin over i of (row[i] + T[i][j]), with the lowest i on ties.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/support/aligned_memory.hpp"
#include "vitgen/contract.hpp"

namespace vitgen {

/// Maps the positions of a kernel's row to states and end costs. The tables are padded to whole
/// vectors.
template <class Cost>
struct RowMap {
  RowMap(const Graph& graph, const Kernel& kernel);

  std::uint32_t row_vector_count;
  std::uint32_t state_vector_count;
  /// A reachable state, used as a placeholder result if no state is possible.
  State fallback_state = 0;
  /// The state at each position, or kNoState, stored as a Cost.
  AlignedVector<Cost> states;
  AlignedVector<Cost> end_costs;
  /// 0 at each state's position, and kImpossible at padding positions.
  AlignedVector<Cost> zero_costs;
};

/// The incoming edges of every state, in the layout that the selected predecessor search reads.
template <class Cost>
struct TracebackTables {
  TracebackTables(const Graph& graph, const Kernel& kernel, const RowMap<Cost>& row_map);

  enum class Method : std::uint8_t {
    /// Each state has an edge list. In the rows kernel, one of high in-degree has a dense column.
    lists,
    /// For each source in `states`, `dense_weights` has a table by target that fits in registers.
    permuted,
    /// For each target, `dense_weights` has a column indexed by source position.
    columns,
  };
  struct Edge {
    std::uint32_t position;
    State state;
    Cost cost;
  };
  struct IncomingEdges {
    std::uint32_t first_edge = 0;
    std::uint32_t end_edge = 0;
    /// A dense column covers the vectors [first_vector, end_vector) of a row, and starts at vector
    /// `column_offset` of `dense_weights`. `end_vector` is 0 if the state has no column.
    std::uint32_t first_vector = 0;
    std::uint32_t end_vector = 0;
    std::size_t column_offset = 0;
  };

  const RowMap<Cost>& map;
  Method method = Method::lists;
  /// Most states have a self-loop with an expected duration of about 100 steps or more.
  bool has_dominant_self_loops = false;
  std::vector<IncomingEdges> incoming_edges;
  std::vector<Edge> edges;
  /// The reachable states in ascending order, and their positions, padded to a multiple of four.
  std::vector<Cost> states;
  std::vector<std::uint32_t> positions;
  AlignedVector<Cost> dense_weights;
  std::uint32_t dense_stride = 0;

 private:
  [[nodiscard]] Method select_method(KernelKind kind, std::uint32_t lane_count) const;
  void build_dense_matrix(std::uint32_t lane_count);
  void build_dense_columns(std::uint32_t lane_count);
};

}  // namespace vitgen
