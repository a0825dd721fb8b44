// Argmin reductions that find the best predecessor of a state during traceback.

/// For each lane, the minimum candidate cost and the state of the first candidate that attains it.
struct ArgMin {
  Costs cost;
  Codes state;

  [[gnu::always_inline]] static ArgMin create_argmin(Costs candidate, Cost candidate_state) {
    return {candidate, Codes{} + static_cast<State>(candidate_state)};
  }

  [[nodiscard, gnu::always_inline]] ArgMin combine_argmin(const ArgMin& later) const {
    return {min(cost, later.cost), later.cost < cost ? later.state : state};
  }
};

/// Returns the argmin of `candidate_count` candidates. `compute_candidates(position, out)` writes
/// the costs of candidates `position` to `position + 3`. The reduction is a tree to minimise
/// latency, because the next traceback step depends on the result.
template <class Candidates>
[[gnu::always_inline]] inline ArgMin reduce_argmin(const Cost* states, Count candidate_count,
                                                   const Candidates& compute_candidates) {
  const auto reduce_four = [&](Count position) __attribute__((always_inline)) {
    Costs costs[4];
    compute_candidates(position, costs);
    const auto get_candidate = [&](Count i) __attribute__((always_inline)) {
      return ArgMin::create_argmin(costs[i], states[position + i]);
    };
    if (position + 4 <= candidate_count)
      return get_candidate(0)
          .combine_argmin(get_candidate(1))
          .combine_argmin(get_candidate(2).combine_argmin(get_candidate(3)));
    ArgMin result = get_candidate(0);
    if (position + 1 < candidate_count) result = result.combine_argmin(get_candidate(1));
    return position + 2 < candidate_count ? result.combine_argmin(get_candidate(2)) : result;
  };
  ArgMin result = reduce_four(0);
  for (Count position = 4; position < candidate_count; position += 4)
    result = result.combine_argmin(reduce_four(position));
  return result;
}

/// Returns the best predecessor of `target` by scanning its incoming edges. Consecutive positions
/// of `row` are `cost_stride` elements apart.
[[gnu::always_inline]] inline State find_predecessor_in_list(
    const TracebackTables<Cost>& traceback_tables, State target, const Cost* row,
    std::size_t cost_stride) {
  const auto& incoming = traceback_tables.incoming_edges[target];
  Cost min_cost = kAdditiveIdentity;
  State state = traceback_tables.map.fallback_state;
  for (std::uint32_t edge_index = incoming.first_edge; edge_index < incoming.end_edge;
       ++edge_index) {
    const auto& edge = traceback_tables.edges[edge_index];
    const Cost cost = row[edge.position * cost_stride] + edge.cost;
    state = cost < min_cost ? edge.state : state;
    min_cost = cost < min_cost ? cost : min_cost;
  }
  return state;
}
