// The kernel body: assigns a task to each thread or block, and runs the plan's recurrence on it.
// Include it after the other templates of this directory.

__device__ inline void run_recurrence(const Plan& plan, const Job& job, Index task_index,
                                      Index thread_index, Cost* shared_memory) {
  const TaskDescriptor descriptor = job.descriptors[task_index];
  Cost* const scratch = job.scratch + static_cast<Count>(task_index) * plan.scratch_size;
  Cost* const exchange = plan.uses_shared_memory ? shared_memory : scratch;
  Cost* const registers =
      allocate_scratch<Cost>(nullptr, plan.has_rows_in_registers ? 2 * plan.slot_count : 1);
  Cost* const row = plan.has_rows_in_registers
                        ? registers
                        : scratch + plan.exchange_size + thread_index * (2 * plan.slot_count);
  Cost* const next_row = row + plan.slot_count;

  if (plan.recurrence != kBackwardRecurrence) {
    if (thread_index == 0) job.results[task_index].invalid_step = kNoIndex;
    synchronize_threads(plan.thread_count);
    if (plan.emission_source == kEmissionTable && job.input.data != nullptr)
      pack_symbols(plan, job, descriptor, task_index, thread_index);
  }
  Cost* const register_weights = allocate_scratch<Cost>(nullptr, plan.register_weight_count);
  for (Index index = 0; index < plan.register_weight_count; ++index) {
    register_weights[index] =
        job.tables.weights[index / 4 * plan.thread_count + thread_index].values[index % 4];
  }
  if (plan.recurrence == kViterbiRecurrence) {
    run_viterbi(plan, job, descriptor, task_index, thread_index, row, next_row, exchange,
                register_weights);
  } else if (plan.recurrence == kForwardRecurrence) {
    run_forward(plan, job, descriptor, task_index, thread_index, row, next_row, exchange,
                register_weights);
  } else if (job.results[task_index].has_underflow == 0) {
    run_backward(plan, job, descriptor, task_index, thread_index, row, next_row, exchange,
                 register_weights);
  }
}

/// If plan.uses_shared_memory, `shared_memory` holds plan.exchange_size costs.
__device__ inline void run_task(const Plan& plan, const Job& job, Cost* shared_memory) {
  const Index warp_count = plan.thread_count / kWarpSize;
  const bool has_traceback_launch = plan.recurrence == kViterbiRecurrence && warp_count > 1;
  const bool is_traceback_launch = has_traceback_launch && job.is_traceback_launch != 0;
  const Index task_index =
      plan.thread_count == 1 ? get_block_index() * kMultiTaskBlockSize + get_thread_index()
      : is_traceback_launch  ? get_block_index() * warp_count + get_thread_index() / kWarpSize
                             : get_block_index();
  const Index thread_index = plan.thread_count == 1 ? 0 : get_thread_index();
  if (task_index < job.task_count) {
    if (!is_traceback_launch) run_recurrence(plan, job, task_index, thread_index, shared_memory);
    const bool writes_result =
        !has_traceback_launch ||
        (job.paths != nullptr ? is_traceback_launch : thread_index < kWarpSize);
    if (plan.recurrence == kViterbiRecurrence && writes_result)
      write_viterbi_result(plan, job, task_index, thread_index % kWarpSize);
  }
}
