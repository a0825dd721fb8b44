// The pruned recurrence of live.hpp for sparse plans, which serve models with many states. A row is
// stored as the list of states that can emit the step's symbol, in ascending order.

[[gnu::always_inline]] inline Index load_live_code(const LivePlan& plan, const Byte* observations,
                                                   Count step) {
  return plan.has_byte_codes ? observations[step]
                             : load_unaligned<Index>(observations + step * sizeof(Index));
}

[[gnu::always_inline]] inline double get_sparse_edge_cost(const LivePlan& plan, Index source_state,
                                                          Index target_state) {
  return plan.T
      .data[plan.run_indices.data[source_state * (plan.padded_state_count / kLiveRunLength) +
                                  target_state / kLiveRunLength] *
                kLiveRunLength +
            target_state % kLiveRunLength];
}

/// Relaxes every outgoing edge of the survivors [first, end) into `incoming_costs`, one run of
/// targets at a time.
[[gnu::always_inline]] inline void push_survivor_edges(const LivePlan& plan, const Survivor* first,
                                                       const Survivor* end,
                                                       double* incoming_costs) {
  const double* const edges = plan.T.data;
  const Index* const targets = plan.run_first_targets.data;
  for (Index vector_index = 0; vector_index < plan.padded_state_count / kLaneCount;
       ++vector_index) {
    reinterpret_cast<Costs*>(incoming_costs)[vector_index] = broadcast_cost(kSaturationCost);
  }
  for (const Survivor* source = first; source < end; ++source) {
    const Costs cost = broadcast_cost(source->cost);
    const Count end_run = plan.run_offsets.data[source->state + 1];
    for (Count run = plan.run_offsets.data[source->state]; run < end_run; ++run) {
      Costs* const target_costs = reinterpret_cast<Costs*>(incoming_costs + targets[run]);
      for (Index vector_index = 0; vector_index < kLiveRunLength / kLaneCount; ++vector_index) {
        target_costs[vector_index] =
            min(target_costs[vector_index],
                cost + load_vector(edges + run * kLiveRunLength, vector_index));
      }
    }
  }
}

/// Finds the best predecessor of `target` among the survivors [first, end). Ties go to the lowest
/// state index.
[[gnu::always_inline]] inline void find_best_predecessor(const LivePlan& plan,
                                                         const Survivor* first, const Survivor* end,
                                                         Index target, Survivor& best) {
  double min_cost = kSaturationCost;
  Index state = 0;
  for (const Survivor* source = first; source < end; ++source) {
    const double cost = source->cost + get_sparse_edge_cost(plan, source->state, target);
    state ^= (state ^ source->state) & -Index(cost < min_cost);
    min_cost = min_cost < cost ? min_cost : cost;
  }
  best = Survivor{min_cost, state, 0};
}

/// Writes the states with a finite cost at this step to `row`, and their number to `entry_count`.
/// If `known_incoming_costs` is null, the incoming costs are computed from the survivors
/// [first, end), by pushing along their edges or pulling for each emitting state.
[[gnu::always_inline]] inline void compute_sparse_row(const LivePlan& plan, Index code,
                                                      const Survivor* first, const Survivor* end,
                                                      const double* known_incoming_costs,
                                                      double* scratch_row, Survivor* row,
                                                      Count& entry_count) {
  const Count emissions_begin = plan.emission_offsets.data[code];
  const Count emissions_end = plan.emission_offsets.data[code + 1];
  const double* incoming_costs = known_incoming_costs;
  if (incoming_costs == nullptr) {
    // Pushing one run takes about as long as pulling one edge.
    Count run_count = plan.padded_state_count / kLiveRunLength;
    for (const Survivor* source = first; source < end; ++source) {
      run_count += plan.run_offsets.data[source->state + 1] - plan.run_offsets.data[source->state];
    }
    if (run_count < (end - first) * (emissions_end - emissions_begin)) {
      push_survivor_edges(plan, first, end, scratch_row);
      incoming_costs = scratch_row;
    }
  }
  entry_count = 0;
  for (Count entry_index = emissions_begin; entry_index < emissions_end; ++entry_index) {
    const Index state = plan.emitting_states.data[entry_index];
    Survivor incoming{};
    if (incoming_costs != nullptr) {
      incoming.cost = incoming_costs[state];
    } else {
      find_best_predecessor(plan, first, end, state, incoming);
    }
    row[entry_count] = Survivor{incoming.cost + plan.P.data[entry_index], state, 0};
    entry_count += Count(incoming.cost < kSaturationCost);
  }
}

/// Appends the survivors of `row` to the traceback buffer at `write_pointer`, and adds the minimum
/// cost of `row` to `cost_offset`.
[[gnu::always_inline]] inline void prune_sparse_row(const LivePlan& plan, const Survivor* row,
                                                    Count entry_count, Survivor*& write_pointer,
                                                    double& cost_offset) {
  double min_cost = kSaturationCost;
  Index best_state = 0;
  for (Count entry_index = 0; entry_index < entry_count; ++entry_index) {
    best_state ^= (best_state ^ row[entry_index].state) & -Index(row[entry_index].cost < min_cost);
    min_cost = min_cost < row[entry_index].cost ? min_cost : row[entry_index].cost;
  }
  cost_offset += min_cost;
  const double margin = plan.dominance_margin.data[best_state];
  const double* const dominance = plan.dominance.data + Count{best_state} * plan.dominance_stride;

  for (Count entry_index = 0; entry_index < entry_count; ++entry_index) {
    const Survivor survivor{row[entry_index].cost - min_cost, row[entry_index].state, 0};
    *write_pointer = survivor;
    write_pointer += Count(survivor.cost <= margin + dominance[survivor.state]);
  }
}

[[gnu::always_inline]] inline void write_sparse_row(const LivePlan& plan, const Survivor* row,
                                                    Count entry_count, double cost_offset,
                                                    double* costs) {
  for (Count state = 0; state < plan.state_count; ++state) costs[state] = kSaturationCost;
  for (Count entry_index = 0; entry_index < entry_count; ++entry_index)
    costs[row[entry_index].state] = cost_offset + row[entry_index].cost;
}

/// Sets `sequence.final_state` and `sequence.cost`.
[[gnu::always_inline]] inline void finish_sparse_sequence(const LivePlan& plan, const Survivor* row,
                                                          Count entry_count, double cost_offset,
                                                          LiveSequence& sequence) {
  const bool selects_final_state = sequence.final_state >= plan.state_count;
  double min_cost = kSaturationCost;
  Index final_state = selects_final_state ? 0 : sequence.final_state;
  for (Count entry_index = 0; entry_index < entry_count; ++entry_index) {
    const double cost = row[entry_index].cost +
                        (selects_final_state ? plan.end_costs.data[row[entry_index].state] : 0.0);
    if ((selects_final_state || row[entry_index].state == final_state) && cost < min_cost) {
      min_cost = cost;
      final_state = row[entry_index].state;
    }
  }
  sequence.cost = cost_offset + min_cost;
  sequence.final_state = final_state;
}

/// Decodes one sequence. The survivors that step t reads are the range
/// [step_offsets[t], step_offsets[t + 1]) of the traceback buffer.
[[gnu::always_inline]] inline void run_sparse_sequence(const LivePlan& plan, const LiveJob& job,
                                                       LiveSequence& sequence) {
  Survivor* const row = job.traceback_buffer;
  Survivor* const traceback_buffer = job.traceback_buffer + plan.state_count;
  const bool starts_sequence = sequence.initial_row == nullptr;
  Count entry_count = 0;
  for (Count state = 0; !starts_sequence && state < plan.state_count; ++state) {
    row[entry_count] = Survivor{sequence.initial_row[state], Index(state), 0};
    entry_count += Count(sequence.initial_row[state] < kSaturationCost);
  }

  double cost_offset = 0;
  Survivor* write_pointer = traceback_buffer;
  for (Count step = 0; step < sequence.length; ++step) {
    const bool is_first_step = starts_sequence && step == 0;
    if (sequence.path != nullptr) {
      job.step_offsets[step] = write_pointer - traceback_buffer;
    } else {
      write_pointer = traceback_buffer;
    }
    const Survivor* const first = write_pointer;
    if (!is_first_step) prune_sparse_row(plan, row, entry_count, write_pointer, cost_offset);
    const double* const known_incoming_costs = is_first_step ? plan.B.data : nullptr;
    const Index code = load_live_code(plan, sequence.observations, step);
    compute_sparse_row(plan, code, first, write_pointer, known_incoming_costs, job.scratch, row,
                       entry_count);
    if (job.writes_every_row)
      write_sparse_row(plan, row, entry_count, cost_offset,
                       sequence.rows + step * plan.state_count);
  }
  if (sequence.rows != nullptr && !job.writes_every_row) {
    write_sparse_row(plan, row, entry_count, cost_offset, sequence.rows);
  }
  finish_sparse_sequence(plan, row, entry_count, cost_offset, sequence);

  Survivor predecessor{0, sequence.final_state, 0};
  for (Count step = sequence.length - 1; sequence.path != nullptr && step >= 0; --step) {
    const Index state = predecessor.state;
    sequence.path[step] = state;
    Survivor* const first = traceback_buffer + job.step_offsets[step];
    find_best_predecessor(plan, first, write_pointer, state, predecessor);
    write_pointer = first;
  }
  sequence.initial_state = predecessor.state;
}
