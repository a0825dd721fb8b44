// Rows in device memory, and reductions over the threads of a task.

/// Loads are prefetched this many steps ahead, which covers the latency of device memory.
constexpr Index kPrefetchDistance = 4;

/// The stride between consecutive slots of one thread's row in memory.
__device__ inline Index get_row_width(const Plan& plan) {
  return plan.thread_count == 1 ? kWarpSize : plan.thread_count;
}

__device__ inline Count get_row_size(const Plan& plan) {
  return plan.slot_count * get_row_width(plan);
}

/// The position of a task among those whose rows are interleaved.
__device__ inline Index get_interleaved_index(const Plan& plan, Index task_index) {
  return plan.thread_count == 1 ? task_index % kWarpSize : 0;
}

/// The offset in Job::stored_rows of a task's row after `step`.
__device__ inline Count get_stored_row_offset(const Plan& plan, const TaskDescriptor& descriptor,
                                              Index task_index, Index step) {
  return (descriptor.stored_step_offset + step) * get_row_size(plan) +
         get_interleaved_index(plan, task_index);
}

__device__ inline Count get_step_scale_offset(const Plan& plan, const TaskDescriptor& descriptor,
                                              Index task_index, Index step) {
  return (descriptor.stored_step_offset + step) * (get_row_width(plan) / plan.thread_count) +
         get_interleaved_index(plan, task_index);
}

/// Whether a thread's `slot` holds a state rather than padding.
__device__ inline bool has_state(const Plan& plan, Index thread_index, Index slot) {
  return plan.node_count == plan.thread_count * plan.slot_count ||
         thread_index * plan.slot_count + slot < plan.node_count;
}

/// `source` and `destination` point to this thread's first slot in memory.
__device__ inline void load_row(const Plan& plan, const Cost* source, Cost* row) {
  for (Index slot = 0; slot < plan.slot_count; ++slot)
    row[slot] = source[slot * get_row_width(plan)];
}

__device__ inline void store_row(const Plan& plan, const Cost* row, Cost* destination) {
  for (Index slot = 0; slot < plan.slot_count; ++slot)
    destination[slot * get_row_width(plan)] = row[slot];
}

/// Stores this warp's `value`, which the task's other warps may read after the next barrier.
__device__ inline void store_warp_partial(Cost* warp_partials, Index thread_index, Cost value) {
  if (thread_index % kWarpSize == 0) warp_partials[thread_index / kWarpSize] = value;
}

__device__ inline void add_warp_partials(const Plan& plan, const Cost* warp_partials, Cost& sum) {
  sum = warp_partials[0];
  for (Index warp = 1; warp < plan.thread_count / kWarpSize; ++warp)
    sum = add_weights(sum, warp_partials[warp]);
}

/// Publishes each warp's `value` at the start of `exchange`. The first barrier waits for the
/// readers of the previous values.
__device__ inline void share_warp_partials(const Plan& plan, Index thread_index, Cost* exchange,
                                           Cost value) {
  synchronize_threads(plan.thread_count);
  store_warp_partial(exchange, thread_index, value);
  synchronize_threads(plan.thread_count);
}

/// Replaces `value` by its semiring sum over the task's threads.
__device__ inline void reduce_task_sum(const Plan& plan, Index thread_index, Cost* exchange,
                                       Cost& value) {
  if (plan.thread_count >= kWarpSize) value = reduce_warp_sum(value);
  if (plan.thread_count > kWarpSize) {
    share_warp_partials(plan, thread_index, exchange, value);
    add_warp_partials(plan, exchange, value);
  }
}

/// Replaces `value` by its minimum over the task's threads.
__device__ inline void reduce_task_min(const Plan& plan, Index thread_index, Cost* exchange,
                                       Cost& value) {
  if (plan.thread_count >= kWarpSize) value = reduce_warp_min(value);
  if (plan.thread_count > kWarpSize) {
    share_warp_partials(plan, thread_index, exchange, value);
    for (Index warp = 0; warp < plan.thread_count / kWarpSize; ++warp)
      value = get_min(value, exchange[warp]);
  }
}

/// Sets `min_cost` to the minimum of `row` over the task's threads.
__device__ inline void find_row_min(const Plan& plan, Index thread_index, const Cost* row,
                                    Cost* exchange, Cost& min_cost) {
  min_cost = row[0];
  for (Index slot = 1; slot < plan.slot_count; ++slot) min_cost = get_min(min_cost, row[slot]);
  reduce_task_min(plan, thread_index, exchange, min_cost);
}
