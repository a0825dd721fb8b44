// The Viterbi recurrence of one task, in the min-plus semiring:
//
//   row[t][j] = min over edges (i, j) of (row[t - 1][i] + weight(i, j)) + emission(t, j)
//
// Traceback searches the stored rows for the one predecessor that it needs at each step. It uses
// one warp, so for tasks of several warps it is a second launch in which every warp has a task.

/// Traceback reads most of a row of up to this many states, so it prefetches all of it.
constexpr Index kMaxPrefetchedRowSize = 512;

/// Subtracts an even value from a fixed-point `row`, so that its minimum becomes 0 or 1, and adds
/// that value to `renormalization_offset`.
__device__ inline void renormalize_row(const Plan& plan, Index thread_index, Cost* row,
                                       Cost* exchange, Count& renormalization_offset) {
  Cost min_cost = 0;
  find_row_min(plan, thread_index, row, exchange, min_cost);
  const Index decrement = static_cast<Index>(min_cost) & ~1U;
  for (Index slot = 0; slot < plan.slot_count; ++slot) row[slot] -= decrement;
  renormalization_offset += decrement;
}

/// Sets `row` to `next_row` plus the emission costs of `step`. If the job stores rows, also stores
/// `row` and advances `next_stored_row`.
__device__ inline void finish_viterbi_step(const Plan& plan, const Job& job,
                                           const TaskDescriptor& descriptor, Index thread_index,
                                           CodeReader& reader, Index step, const Cost* next_row,
                                           Cost* row, Cost* exchange, Cost*& next_stored_row,
                                           Index& invalid_step) {
  load_emissions(plan, job, descriptor, thread_index, reader, step, row, exchange, invalid_step);
  for (Index slot = 0; slot < plan.slot_count; ++slot)
    row[slot] = saturate_cost(next_row[slot] + row[slot]);
  if (job.stored_rows != nullptr) {
    store_row(plan, row, next_stored_row);
    next_stored_row += get_row_size(plan);
  }
}

/// Runs the recurrence, and writes the last row and TaskResult::renormalization_offset.
__device__ inline void run_viterbi(const Plan& plan, const Job& job,
                                   const TaskDescriptor& descriptor, Index task_index,
                                   Index thread_index, Cost* row, Cost* next_row, Cost* exchange,
                                   const Cost* register_weights) {
  CodeReader reader = open_code_reader(job.packed_observations + descriptor.packed_offset,
                                       plan.thread_count, plan.code_bytes);
  Cost* next_stored_row =
      job.stored_rows != nullptr
          ? job.stored_rows + get_stored_row_offset(plan, descriptor, task_index, 0) + thread_index
          : nullptr;
  Count renormalization_offset = 0;
  Index invalid_step = kNoIndex;
  Index step = 0;
  if (descriptor.has_initial_row != 0) {
    load_row(plan, job.initial_rows + descriptor.boundary_row_offset + thread_index, row);
  } else {
    load_row(plan, job.tables.start_weights + thread_index, next_row);
    finish_viterbi_step(plan, job, descriptor, thread_index, reader, 0, next_row, row, exchange,
                        next_stored_row, invalid_step);
    step = 1;
  }
  while (step < descriptor.step_count) {
    const Index interval_end =
        get_min(descriptor.step_count,
                (step / plan.renormalization_interval + 1) * plan.renormalization_interval);
#pragma unroll 1
    while (step < interval_end) {
      apply_transitions(plan, job, thread_index, row, next_row, exchange, register_weights);
      finish_viterbi_step(plan, job, descriptor, thread_index, reader, step, next_row, row,
                          exchange, next_stored_row, invalid_step);
      ++step;
    }
    if (kIsFixedPoint) renormalize_row(plan, thread_index, row, exchange, renormalization_offset);
  }
  // Reloading the offset frees two registers during the loop.
  store_row(plan, row,
            job.final_rows + job.descriptors[task_index].boundary_row_offset + thread_index);
  report_invalid_step(job, task_index, invalid_step);
  if (thread_index == 0)
    job.results[task_index].renormalization_offset = static_cast<double>(renormalization_offset);
  synchronize_threads(plan.thread_count);
}

/// Writes the path that ends in `state`, and sets `state` to its predecessor in the initial row.
/// From a state that has no possible predecessor, the earlier steps get kNoIndex.
__device__ inline void trace_back_path(const Plan& plan, const Job& job,
                                       const TaskDescriptor& descriptor, Index task_index,
                                       Index lane, Index& state) {
  const Cost* const stored_rows =
      job.stored_rows + get_stored_row_offset(plan, descriptor, task_index, 0);
  Index step = descriptor.step_count;
#pragma unroll 1
  while (step > 0) {
    --step;
    if (lane == 0)
      store_index(job.paths, job.output_element_bytes, descriptor.output_offset + step, state);
    if (plan.node_count <= kMaxPrefetchedRowSize) {
      const Cost* const later_row =
          stored_rows + (step - get_min(step, kPrefetchDistance + 1)) * get_row_size(plan) + lane;
      for (Index index = 0; index < get_row_size(plan); index += kWarpSize)
        prefetch_address(later_row + index);
    }
    Index edge_index = kNoIndex;
    if (state != kNoIndex && (step > 0 || descriptor.has_initial_row != 0)) {
      const Cost* const previous_row = step > 0 ? stored_rows + (step - 1) * get_row_size(plan)
                                                : job.initial_rows + descriptor.boundary_row_offset;
      edge_index = find_argmin(previous_row, job.tables.edges, job.tables.edge_offsets[state],
                               job.tables.edge_offsets[state + 1],
                               get_min(plan.thread_count, kWarpSize), lane)
                       .index;
    }
    state = edge_index == kNoIndex ? kNoIndex : job.tables.edge_sources[edge_index];
  }
}

/// Selects the final state, traces the path and completes the TaskResult. It runs on one warp, or
/// on the task's only thread, after the final row is in memory.
__device__ inline void write_viterbi_result(const Plan& plan, const Job& job, Index task_index,
                                            Index lane) {
  const TaskDescriptor descriptor = job.descriptors[task_index];
  const Cost* const row = job.final_rows + descriptor.boundary_row_offset;
  ArgMin final_argmin{kAdditiveIdentity, descriptor.final_state};
  if (descriptor.final_state == kNoIndex) {
    final_argmin = find_argmin(row, job.tables.final_costs, 0, plan.state_count,
                               get_min(plan.thread_count, kWarpSize), lane);
  } else {
    final_argmin.cost = row[job.tables.final_costs[descriptor.final_state].source_index];
  }
  Index initial_state = final_argmin.index;
  if (job.paths != nullptr) trace_back_path(plan, job, descriptor, task_index, lane, initial_state);
  if (lane == 0) {
    job.results[task_index].cost = saturate_cost(final_argmin.cost);
    job.results[task_index].final_state = final_argmin.index;
    job.results[task_index].initial_state = initial_state;
  }
}
