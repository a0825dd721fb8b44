// The SimdOps of the rows kernel.

// The plan is a local copy, so that no store can alias it.
[[gnu::flatten]] void run_generic_kernel(const void* plan, const void* job) {
  run_rows_kernel(load_unaligned<RowsPlan>(plan), load_unaligned<RowsJob>(job));
}

void load_codes(const std::byte* const* observations, std::size_t offset, std::uint32_t step_count,
                std::size_t step_bytes, void* memory) {
  auto* const __restrict codes = static_cast<Index*>(memory);
  const std::byte* const __restrict source = observations[0] + offset;
  if (step_bytes == 1) {
    for (std::uint32_t step = 0; step < step_count; ++step)
      codes[step] = static_cast<Index>(source[step]);
  } else {
    __builtin_memcpy(codes, source, step_count * sizeof(Index));
  }
}

/// Returns the state that minimises cost + weight in the vectors [begin_vector, end_vector) of
/// `row`, the lowest index on ties. Writes that sum, saturated, to `cost`.
inline State find_argmin_in_range(const RowMap<Cost>& map, const Costs* row, const Costs* weights,
                                  Index begin_vector, Index end_vector, Cost& cost) {
  Costs minimum = broadcast_cost(kAdditiveIdentity);
  for (Index vector_index = begin_vector; vector_index < end_vector; ++vector_index)
    minimum = min(minimum, row[vector_index] + weights[vector_index - begin_vector]);
  minimum = reduce_min(minimum);
  const Costs no_state = broadcast_cost(static_cast<Cost>(kNoState));
  Costs state = no_state;
  for (Index vector_index = begin_vector; vector_index < end_vector; ++vector_index) {
    state = min(state, row[vector_index] + weights[vector_index - begin_vector] == minimum
                           ? get_vectors(map.states.data())[vector_index]
                           : no_state);
  }
  cost = saturate_costs(minimum)[0];
  const auto best_state = static_cast<State>(reduce_min(state)[0]);
  return best_state == kNoState ? map.fallback_state : best_state;
}

void find_best_state(const RowMap<Cost>& map, const Cost* row, const Cost* weights, State* states,
                     Cost* costs) {
  *states = find_argmin_in_range(map, get_vectors(row), get_vectors(weights), 0,
                                 map.state_vector_count, *costs);
}

/// Computes the predecessor of every state at every step, and then follows the path from `state`.
/// Only the second, short loop has a dependency between steps.
inline State trace_with_all_predecessors(const TracebackTables<Cost>& traceback_tables,
                                         const Cost* rows, std::uint32_t step_count, State state,
                                         const PathPointer path) {
  const Costs* const table = get_vectors(traceback_tables.dense_weights.data());
  const std::uint32_t* const positions = traceback_tables.positions.data();
  const Cost* const states = traceback_tables.states.data();
  const std::size_t stride = std::size_t{traceback_tables.map.row_vector_count} * kLaneCount;
  const auto reachable_count = static_cast<Count>(traceback_tables.states.size());
  Codes predecessors[kMaxKernelSteps];
  for (std::size_t step = 0; step < step_count; ++step, rows += stride) {
    predecessors[step] =
        reduce_argmin(states, reachable_count,
                      [&](Count candidate_index, Costs* out) __attribute__((always_inline)) {
                        for (Index i = 0; i < 4; ++i)
                          out[i] =
                              (table + candidate_index)[i] + rows[(positions + candidate_index)[i]];
                      })
            .state;
  }
  for (std::size_t step = step_count; step-- > 0;) {
    path.set_state(step, state);
    state = static_cast<State>(reinterpret_cast<const Code*>(predecessors + step)[state]);
  }
  return state;
}

[[gnu::always_inline]] inline State find_predecessor(const TracebackTables<Cost>& traceback_tables,
                                                     const Cost* rows, std::size_t step,
                                                     State state) {
  const Costs* const row = get_vectors(rows) + step * traceback_tables.map.row_vector_count;
  const auto& incoming = traceback_tables.incoming_edges[state];
  Cost cost{};
  return incoming.end_vector == 0
             ? find_predecessor_in_list(traceback_tables, state, get_elements(row), 1)
             : find_argmin_in_range(
                   traceback_tables.map, row,
                   get_vectors(traceback_tables.dense_weights.data()) + incoming.column_offset,
                   incoming.first_vector, incoming.end_vector, cost);
}

void trace_paths(const TracebackTables<Cost>& traceback_tables, const Cost* rows,
                 std::uint32_t step_count, State* states, Paths paths) {
  State state = *states;
  const PathPointer path = paths[0];
  // While the path follows a self-loop, there is no data dependency between steps.
  while (step_count > 0 && find_predecessor(traceback_tables, rows, step_count - 1, state) == state)
    path.set_state(--step_count, state);
  if (traceback_tables.method == TracebackTables<Cost>::Method::permuted) {
    *states = trace_with_all_predecessors(traceback_tables, rows, step_count, state, path);
    return;
  }
  for (std::size_t step = step_count; step-- > 0;) {
    path.set_state(step, state);
    state = find_predecessor(traceback_tables, rows, step, state);
  }
  *states = state;
}

constexpr SimdOps<Cost> kOps{
    run_generic_kernel,    load_codes,      fold_codes<Index>, nullptr, nullptr,
    renormalize_row<true>, find_best_state, trace_paths};
