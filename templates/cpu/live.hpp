// The Viterbi kernel with exact dominance pruning. With o the symbol of a step,
//   row[j] = incoming_costs[j] + P(o)[j],   b = argmin over j of row[j],
//   next_incoming_costs[j] = min over survivors i of (row[i] - row[b] + T[i][j]).
// The survivors are b and the states that b does not dominate. A dominated state is a worse
// predecessor than b for every target, so costs and ties equal those of the full recurrence. Costs
// are float64, and are stored relative to row[b] at every step.
//
// This file handles dense plans; live_sparse.hpp, which must be included first, handles sparse
// ones. The survivor count is unpredictable, so a group of sequences advances in lockstep and each
// loop below iterates over all of them. That needs few branches, and the independent sequences hide
// each other's latency.

/// The state of one sequence between steps. Its row is `cost_offset + incoming_costs + emissions`.
struct LiveLane {
  const double* incoming_costs;
  const double* emissions;
  double cost_offset;
};

/// An upper limit on the best cost, far above any finite cost of one step. Without it, every state
/// of an all-infinite row would survive.
constexpr double kLiveMaxBestCost = 1e300;

/// Finds the state that minimises `left[state] + right[state]`. Ties go to the lowest index.
[[gnu::always_inline]] inline void find_best_survivor(Index width, const double* left,
                                                      const double* right, Index lane,
                                                      Survivor& best_survivor) {
  Costs row[kLiveMaxDenseStates / kLaneCount];
  for (Index vector_index = 0; vector_index < width / kLaneCount; ++vector_index)
    row[vector_index] = load_vector(left, vector_index) + load_vector(right, vector_index);
  Costs minimum = row[0];
  for (Index vector_index = 1; vector_index < width / kLaneCount; ++vector_index)
    minimum = min(minimum, row[vector_index]);
  minimum = reduce_min(minimum);
  Code argmin_mask = 0;
  for (Index vector_index = 0; vector_index < width / kLaneCount; ++vector_index)
    argmin_mask |= compare_less_equal(row[vector_index], minimum) << (vector_index * kLaneCount);
  best_survivor = Survivor{minimum[0], Index(__builtin_ctzll(argmin_mask)), lane};
}

/// Sets one bit of `result` for each survivor other than `best_survivor`.
[[gnu::always_inline]] inline void compute_active_mask(const LivePlan& plan, Index width,
                                                       const LiveLane& lane,
                                                       const Survivor& best_survivor,
                                                       Code& result) {
  const double* const dominance = plan.dominance.data + Count{best_survivor.state} * width;
  const Costs best_cost = min(broadcast_cost(best_survivor.cost), broadcast_cost(kLiveMaxBestCost));
  Code active_mask = 0;
  for (Index vector_index = 0; vector_index < width / kLaneCount; ++vector_index) {
    const Costs costs =
        load_vector(lane.incoming_costs, vector_index) + load_vector(lane.emissions, vector_index);
    active_mask |= compare_less_equal(costs, best_cost + load_vector(dominance, vector_index))
                   << (vector_index * kLaneCount);
  }
  result = active_mask;
}

/// Relaxes the outgoing edges of `best_survivor` and of the states in `active_mask` into
/// `incoming_costs`, which may alias `lane.incoming_costs`. Appends the states in `active_mask` to
/// the traceback buffer at `write_pointer`.
[[gnu::always_inline]] inline void relax_survivor_edges(const LivePlan& plan, Index width,
                                                        const LiveLane& lane,
                                                        const Survivor& best_survivor,
                                                        Code active_mask, double* incoming_costs,
                                                        Survivor*& write_pointer) {
  Costs row[kLiveMaxDenseStates / kLaneCount];
  for (Index vector_index = 0; vector_index < width / kLaneCount; ++vector_index) {
    row[vector_index] = load_vector(plan.T.data + Count{best_survivor.state} * width, vector_index);
  }
  for (Code remaining_mask = active_mask; remaining_mask != 0;
       remaining_mask &= remaining_mask - 1) {
    const Count state = __builtin_ctzll(remaining_mask);
    const double cost = lane.incoming_costs[state] + lane.emissions[state] - best_survivor.cost;
    *write_pointer++ = Survivor{cost, Index(state), best_survivor.lane};
    for (Index vector_index = 0; vector_index < width / kLaneCount; ++vector_index) {
      row[vector_index] =
          min(row[vector_index],
              broadcast_cost(cost) + load_vector(plan.T.data + state * width, vector_index));
    }
  }
  for (Index vector_index = 0; vector_index < width / kLaneCount; ++vector_index)
    reinterpret_cast<Costs*>(incoming_costs)[vector_index] = row[vector_index];
}

[[gnu::always_inline]] inline void write_dense_row(const LivePlan& plan, const LiveLane& lane,
                                                   double* row) {
  for (Index state = 0; state < plan.state_count; ++state) {
    row[state] = lane.cost_offset + (lane.incoming_costs[state] + lane.emissions[state]);
  }
}

/// Sets `sequence.final_state` and `sequence.cost`. `row` is scratch memory for `width` costs.
[[gnu::always_inline]] inline void finish_dense_sequence(const LivePlan& plan, Index width,
                                                         const LiveLane& lane, double* row,
                                                         LiveSequence& sequence) {
  for (Index vector_index = 0; vector_index < width / kLaneCount; ++vector_index) {
    reinterpret_cast<Costs*>(row)[vector_index] =
        load_vector(lane.incoming_costs, vector_index) + load_vector(lane.emissions, vector_index);
  }
  if (sequence.final_state < plan.state_count) {
    sequence.cost = lane.cost_offset + row[sequence.final_state];
  } else {
    Survivor best{};
    find_best_survivor(width, row, plan.end_costs.data, 0, best);
    sequence.cost = lane.cost_offset + best.cost;
    sequence.final_state = best.state;
  }
}

/// Traces back the paths of all sequences. Round r of the traceback buffer is the range
/// [step_offsets[r], step_offsets[r + 1]): each lane's best survivor, then the other survivors.
/// If the sequences have initial rows, `initial_row_count` is 1 and those rows are round 0.
[[gnu::always_inline]] inline void trace_dense_paths(const LivePlan& plan, const LiveJob& job,
                                                     Count initial_row_count) {
  LiveSequence* const sequences = job.sequences;
  const Index sequence_count = job.sequence_count;
  Index target[kLiveMaxGroupSize];
  Index source[kLiveMaxGroupSize];
  double min_costs[kLiveMaxGroupSize];
  for (Index lane = 0; lane < sequence_count; ++lane) source[lane] = sequences[lane].final_state;
  Index active_count = 0;
  for (Count step = sequences[0].length - 1; step >= 0; --step) {
    while (active_count < sequence_count && sequences[active_count].length > step) ++active_count;
    for (Index lane = 0; lane < active_count; ++lane) sequences[lane].path[step] = source[lane];
    if (step + initial_row_count > 0) {
      const Survivor* const round_begin =
          job.traceback_buffer + job.step_offsets[step + initial_row_count - 1];
      const Survivor* const round_end =
          job.traceback_buffer + job.step_offsets[step + initial_row_count];
      for (Index lane = 0; lane < active_count; ++lane) {
        target[lane] = source[lane];
        source[lane] = round_begin[lane].state;
        min_costs[lane] = plan.T.data[source[lane] * plan.padded_state_count + target[lane]];
      }
      for (const Survivor* survivor = round_begin + active_count; survivor < round_end;
           ++survivor) {
        const Index lane = survivor->lane;
        const double cost =
            survivor->cost + plan.T.data[survivor->state * plan.padded_state_count + target[lane]];
        // The best survivor is usually the predecessor, so this branch is well predicted.
        if (cost <= min_costs[lane] && (cost < min_costs[lane] || survivor->state < source[lane])) {
          min_costs[lane] = cost;
          source[lane] = survivor->state;
        }
      }
    }
  }
  for (Index lane = 0; lane < sequence_count; ++lane) sequences[lane].initial_state = source[lane];
}

[[gnu::always_inline]] inline void run_dense_group(const LivePlan& plan, const LiveJob& job,
                                                   Index width) {
  LiveSequence* const sequences = job.sequences;
  double* const scratch = job.scratch;
  const Count initial_row_count = sequences[0].initial_row != nullptr ? 1 : 0;
  const bool needs_paths = sequences[0].path != nullptr;
  LiveLane lanes[kLiveMaxGroupSize];
  Code active_masks[kLiveMaxGroupSize];
  Index multi_state_lanes[kLiveMaxGroupSize];

  Index active_count = job.sequence_count;
  for (Index lane = 0; lane < active_count; ++lane) {
    lanes[lane] = LiveLane{plan.B.data, plan.P.data, 0};
    if (initial_row_count != 0) {
      double* const row = scratch + Count{lane} * width;
      for (Index state = 0; state < plan.padded_state_count; ++state) {
        row[state] =
            state < plan.state_count ? sequences[lane].initial_row[state] : kSaturationCost;
      }
      lanes[lane].incoming_costs = row;
    }
  }

  Survivor* write_pointer = job.traceback_buffer;
  for (Count step = -initial_row_count; active_count > 0; ++step) {
    for (Index lane = 0; step >= 0 && lane < active_count; ++lane) {
      const Index code = load_live_code(plan, sequences[lane].observations, step);
      lanes[lane].emissions = plan.P.data + plan.emission_offsets[code];
    }
    for (Index lane = 0; job.writes_every_row && step >= 0 && lane < active_count; ++lane) {
      write_dense_row(plan, lanes[lane], sequences[lane].rows + step * plan.state_count);
    }
    while (active_count > 0 && sequences[active_count - 1].length == step + 1) {
      LiveSequence& finished_sequence = sequences[--active_count];
      if (finished_sequence.rows != nullptr && !job.writes_every_row)
        write_dense_row(plan, lanes[active_count], finished_sequence.rows);
      finish_dense_sequence(plan, width, lanes[active_count],
                            scratch + Count{job.sequence_count} * width, finished_sequence);
    }

    Survivor* const best_survivors = needs_paths ? write_pointer : job.traceback_buffer;
    if (needs_paths)
      job.step_offsets[step + initial_row_count] = write_pointer - job.traceback_buffer;
    for (Index lane = 0; lane < active_count; ++lane) {
      find_best_survivor(width, lanes[lane].incoming_costs, lanes[lane].emissions, lane,
                         best_survivors[lane]);
    }
    for (Index lane = 0; lane < active_count; ++lane) {
      compute_active_mask(plan, width, lanes[lane], best_survivors[lane], active_masks[lane]);
    }
    // If only the best state survives, its row of T is the next step's incoming costs, so only the
    // lanes with several survivors need relaxation.
    const double* next_incoming_costs[kLiveMaxGroupSize];
    Index multi_state_lane_count = 0;
    for (Index lane = 0; lane < active_count; ++lane) {
      next_incoming_costs[lane] = plan.T.data + Count{best_survivors[lane].state} * width;
      multi_state_lanes[multi_state_lane_count] = lane;
      multi_state_lane_count += Index(active_masks[lane] != 0);
    }
    write_pointer = best_survivors + active_count;
    for (Index i = 0; i < multi_state_lane_count; ++i) {
      const Index lane = multi_state_lanes[i];
      const LiveLane lane_state = lanes[lane];
      const Survivor best_survivor = best_survivors[lane];
      double* const row = scratch + Count{lane} * width;
      relax_survivor_edges(plan, width, lane_state, best_survivor, active_masks[lane], row,
                           write_pointer);
      next_incoming_costs[lane] = row;
    }
    for (Index lane = 0; lane < active_count; ++lane) {
      lanes[lane].incoming_costs = next_incoming_costs[lane];
      lanes[lane].cost_offset += best_survivors[lane].cost;
    }
  }
}

[[gnu::always_inline]] inline void run_dense_job(const LivePlan& plan, const LiveJob& job) {
  // A constant width lets the compiler keep a row in registers.
  if (plan.padded_state_count == 8) run_dense_group(plan, job, 8);
  if (plan.padded_state_count == 16) run_dense_group(plan, job, 16);
  if (plan.padded_state_count == 24) run_dense_group(plan, job, 24);
  if (plan.padded_state_count == 32) run_dense_group(plan, job, 32);
  if (plan.padded_state_count == 40) run_dense_group(plan, job, 40);
  if (plan.padded_state_count == 48) run_dense_group(plan, job, 48);
  if (plan.padded_state_count == 56) run_dense_group(plan, job, 56);
  if (plan.padded_state_count == 64) run_dense_group(plan, job, 64);
  if (job.sequences[0].path != nullptr) {
    trace_dense_paths(plan, job, job.sequences[0].initial_row != nullptr ? 1 : 0);
  }
}

/// The kernel's entry point: decodes every sequence of `job`.
inline void run_live_kernel(const LivePlan& plan, const LiveJob& job) {
  if (plan.is_dense) {
    run_dense_job(plan, job);
  } else {
    for (Index sequence_index = 0; sequence_index < job.sequence_count; ++sequence_index)
      run_sparse_sequence(plan, job, job.sequences[sequence_index]);
  }
}
