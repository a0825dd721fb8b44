// Traceback for the lanes kernel, with one predecessor search for each table layout.

/// The traceback loop of all searches. `find_predecessors(row, states)` returns each lane's state
/// one step earlier.
template <class PredecessorSearch>
[[gnu::always_inline]] inline void trace_with_search(const TracebackTables<Cost>& traceback_tables,
                                                     const Cost* rows, std::uint32_t step_count,
                                                     State* states, Paths paths,
                                                     PredecessorSearch find_predecessors) {
  Codes path_states[kMaxKernelSteps];
  Codes current_states{};
  for (Index lane = 0; lane < kLaneCount; ++lane) current_states[lane] = states[lane];
  const std::size_t stride = traceback_tables.map.row_vector_count;
  for (std::size_t step = step_count; step-- > 0;) {
    path_states[step] = current_states;
    current_states = find_predecessors(get_vectors(rows) + step * stride, current_states);
  }
  for (Index lane = 0; lane < kLaneCount; ++lane)
    states[lane] = static_cast<State>(current_states[lane]);
  store_transposed(path_states, step_count,
                   traceback_tables.incoming_edges.size() <= kMaxBytePathStateCount, paths);
}

// PermuteSearch and ColumnSearch may read up to three vectors past the end of a row. That memory is
// the next row or padding.

/// Looks up the weight from each source to each lane's target with a register permute.
template <Index kTableSize>
struct PermuteSearch {
  const Cost* table;
  const Cost* states;
  Index state_count;

  [[gnu::always_inline]] Codes operator()(const Costs* row, const Codes& target_states) const {
    const Codes targets = target_states;
    return reduce_argmin(states, state_count,
                         [&](Count position, Costs* out) __attribute__((always_inline)) {
                           for (Index i = 0; i < 4; ++i)
                             out[i] = (row + position)[i] +
                                      look_up_costs(table + position * kTableSize + i * kTableSize,
                                                    kTableSize, targets);
                         })
        .state;
  }
};

#if !VITGEN_FLOAT64 && VITGEN_VECTOR_BYTES > 16

[[gnu::always_inline]] inline bool are_all_odd(Costs costs) {
#if VITGEN_VECTOR_BYTES == 64
  return __builtin_ia32_cmpd512_mask(Words(costs) & 1, Words{}, 0, 0xffff) == 0;
#else
  return __builtin_ia32_ptestc256(Quads(costs), Quads(Words{} + 1)) != 0;
#endif
}

/// A search for paths that mostly follow self-loops, in rows of `kMaxStateCount - 3` to
/// `kMaxStateCount` states. Exact costs are even, so after 1 is added to the self-loop's weight,
/// the minimum candidate is odd exactly if the self-loop is strictly best. (A saturated cost is
/// also odd, but a path with a saturated cost is not used.) This test takes less than half the work
/// of the full search, and the next step has no data dependency on it.
template <Index kMaxStateCount, Index kTableSize>
class SelfLoopSearch {
 public:
  [[gnu::always_inline]] SelfLoopSearch(const PermuteSearch<kTableSize>& full_search, Codes targets)
      : full_search_(full_search) {
    for (Count i = 0; i < 3; ++i)
      last_positions_[i] = std::min<Count>(kMaxStateCount - 3 + i, full_search.state_count - 1);
    load_target_columns(targets);
  }

  [[gnu::always_inline]] Codes operator()(const Costs* row, Codes targets) {
    Costs min_costs = row[0] + columns_[0];
#pragma GCC unroll 16
    for (Count i = 1; i < kMaxStateCount; ++i)
      min_costs = min(min_costs, row[get_position(i)] + columns_[i]);
    if (are_all_odd(min_costs)) [[likely]]
      return targets;
    const Codes sources = full_search_(row, targets);
    load_target_columns(sources);
    return sources;
  }

 private:
  /// A row with fewer than kMaxStateCount states repeats its last position.
  [[nodiscard, gnu::always_inline]] Count get_position(Count i) const {
    return i + 3 < kMaxStateCount ? i : last_positions_[i + 3 - kMaxStateCount];
  }

  [[gnu::always_inline]] void load_target_columns(Codes targets) {
#pragma GCC unroll 16
    for (Count i = 0; i < kMaxStateCount; ++i) {
      const Costs weights =
          look_up_costs(full_search_.table + get_position(i) * kTableSize, kTableSize, targets);
      columns_[i] = targets == full_search_.states[get_position(i)] ? weights + 1 : weights;
    }
  }

  PermuteSearch<kTableSize> full_search_;
  Count last_positions_[3];
  Costs columns_[kMaxStateCount];
};

/// Traces the paths with SelfLoopSearch. Returns false, with no effect, if the state count or the
/// table stride is unsupported.
template <Index kMaxStateCount = 4>
[[gnu::noinline]] bool try_self_loop_search(const TracebackTables<Cost>& traceback_tables,
                                            const Cost* rows, std::uint32_t step_count,
                                            State* states, Paths paths) {
  if constexpr (kMaxStateCount > 16) {
    return false;
  } else {
    constexpr Index kTableSize = kMaxStateCount <= kLaneCount ? kLaneCount : 2 * kLaneCount;
    const Index state_count = traceback_tables.map.state_vector_count;
    if (state_count > kMaxStateCount)
      return try_self_loop_search<kMaxStateCount + 4>(traceback_tables, rows, step_count, states,
                                                      paths);
    if (state_count + 4 <= kMaxStateCount || traceback_tables.dense_stride != kTableSize)
      return false;
    const PermuteSearch<kTableSize> full_search{traceback_tables.dense_weights.data(),
                                                traceback_tables.map.states.data(), state_count};
    trace_with_search(
        traceback_tables, rows, step_count, states, paths,
        SelfLoopSearch<kMaxStateCount, kTableSize>(full_search, load_unaligned<Codes>(states)));
    return true;
  }
}

#else

inline bool try_self_loop_search(const TracebackTables<Cost>& /*traceback_tables*/,
                                 const Cost* /*rows*/, std::uint32_t /*step_count*/,
                                 State* /*states*/, Paths /*paths*/) {
  return false;
}

#endif

/// With two states, computing the predecessors of both is faster than a lookup that depends on the
/// previous traceback step.
struct TwoStateSearch {
  const Cost* table;

  [[gnu::always_inline]] Codes operator()(const Costs* row, const Codes& targets) const {
    const Codes zeros{};
    const Codes first_predecessor =
        row[1] + table[kLaneCount] < row[0] + table[0] ? zeros + 1 : zeros;
    const Codes predecessor_bits = row[1] + table[kLaneCount + 1] < row[0] + table[1]
                                       ? first_predecessor + 2
                                       : first_predecessor;
    return (predecessor_bits >> targets) & 1;
  }
};

/// Loads the weight column of each lane's target from the dense matrix, and transposes the columns.
struct ColumnSearch {
  const TracebackTables<Cost>& traceback_tables;

  [[gnu::always_inline]] Codes operator()(const Costs* row, const Codes& targets) const {
    const std::byte* lane_pointers[kLaneCount];
    get_row_pointers(traceback_tables.dense_weights.data(), traceback_tables.dense_stride, &targets,
                     lane_pointers);
    const RowMap<Cost>& map = traceback_tables.map;
    return reduce_argmin(map.states.data(), map.state_vector_count,
                         [&](Count position, Costs* out) __attribute__((always_inline)) {
                           Codes words[4];
                           for (Index i = 0; i < 4; i += kWordsPerSubvector)
                             load_transposed(lane_pointers, (position + i) * sizeof(Cost),
                                             words + i);
                           for (Index i = 0; i < 4; ++i)
                             out[i] = (row + position)[i] + Costs(words[i]);
                         })
        .state;
  }
};

/// Scans the incoming edges of each lane's target with scalar code.
struct EdgeListSearch {
  const TracebackTables<Cost>& traceback_tables;

  [[gnu::always_inline]] Codes operator()(const Costs* row, const Codes& targets) const {
    Codes result{};
    for (Index lane = 0; lane < kLaneCount; ++lane) {
      result[lane] = find_predecessor_in_list(traceback_tables, static_cast<State>(targets[lane]),
                                              get_elements(row) + lane, kLaneCount);
    }
    return result;
  }
};

void trace_paths(const TracebackTables<Cost>& traceback_tables, const Cost* rows,
                 std::uint32_t step_count, State* states, Paths paths) {
  using Method = TracebackTables<Cost>::Method;
  const RowMap<Cost>& map = traceback_tables.map;
  const Cost* const table = traceback_tables.dense_weights.data();
  if (traceback_tables.method == Method::lists) {
    trace_with_search(traceback_tables, rows, step_count, states, paths,
                      EdgeListSearch{traceback_tables});
  } else if (traceback_tables.method == Method::columns) {
    trace_with_search(traceback_tables, rows, step_count, states, paths,
                      ColumnSearch{traceback_tables});
  } else if (traceback_tables.incoming_edges.size() == 2 && map.state_vector_count == 2) {
    trace_with_search(traceback_tables, rows, step_count, states, paths, TwoStateSearch{table});
  } else if (traceback_tables.has_dominant_self_loops &&
             try_self_loop_search(traceback_tables, rows, step_count, states, paths)) {
    return;
  } else if (traceback_tables.dense_stride == kLaneCount) {
    trace_with_search(traceback_tables, rows, step_count, states, paths,
                      PermuteSearch<kLaneCount>{table, map.states.data(), map.state_vector_count});
  } else {
    trace_with_search(
        traceback_tables, rows, step_count, states, paths,
        PermuteSearch<2 * kLaneCount>{table, map.states.data(), map.state_vector_count});
  }
}
