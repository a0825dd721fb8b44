// The emission stage: reads a task's observations, and gives each slot's emission at one step.

/// Keeps the earliest invalid step that any thread of the task found.
__device__ inline void report_invalid_step(const Job& job, Index task_index, Index invalid_step) {
  if (invalid_step != kNoIndex) atomicMin(&job.results[task_index].invalid_step, invalid_step);
}

__device__ inline void pack_typed_symbols(const Plan& plan, const Job& job,
                                          const TaskDescriptor& descriptor, Index element_bytes,
                                          Index thread_index, Index& invalid_step) {
  constexpr Index kLoadsInFlight = 8;
  const Byte* const symbols = job.input.data + descriptor.input_offset;
  Byte* const codes = job.packed_observations + descriptor.packed_offset;
  Index* const loaded_codes = allocate_scratch<Index>(nullptr, kLoadsInFlight);
#pragma unroll 1
  for (Index first_step = thread_index; first_step < descriptor.step_count;
       first_step += kLoadsInFlight * plan.thread_count) {
#pragma unroll
    for (Index i = 0; i < kLoadsInFlight; ++i) {
      const Index step = get_min(first_step + i * plan.thread_count, descriptor.step_count - 1);
      loaded_codes[i] =
          load_symbol(job.input, symbols + step * job.input.step_stride, element_bytes);
    }
#pragma unroll
    for (Index i = 0; i < kLoadsInFlight; ++i) {
      const Index step = first_step + i * plan.thread_count;
      if (step < descriptor.step_count) {
        if (loaded_codes[i] == kNoIndex) invalid_step = get_min(invalid_step, step);
        store_index(codes, plan.code_bytes, step,
                    loaded_codes[i] == kNoIndex ? 0 : loaded_codes[i]);
      }
    }
  }
}

/// Validates the task's symbols in Job::input, and writes their codes to Job::packed_observations.
/// An invalid symbol becomes code 0.
__device__ inline void pack_symbols(const Plan& plan, const Job& job,
                                    const TaskDescriptor& descriptor, Index task_index,
                                    Index thread_index) {
  Index invalid_step = kNoIndex;
  for (Index size_exponent = 0; size_exponent < 4; ++size_exponent) {
    if (job.input.element_bytes == 1U << size_exponent)
      pack_typed_symbols(plan, job, descriptor, 1U << size_exponent, thread_index, invalid_step);
  }
  report_invalid_step(job, task_index, invalid_step);
  synchronize_threads(plan.thread_count);
}

/// `element_bytes` is static, so that all loads are issued before the first one is used.
__device__ inline void load_typed_scores(const Plan& plan, const Job& job, Index element_bytes,
                                         Index thread_index, const Byte* scores,
                                         Count prefetch_offset, Cost* row) {
  for (Index slot = 0; slot < plan.slot_count; ++slot) {
    const Byte* const score =
        scores +
        job.tables.slot_columns[slot * plan.thread_count + thread_index] * job.input.column_stride;
    if (slot % 4 == 0) prefetch_address(score + prefetch_offset);
    row[slot] = load_real(score, element_bytes, job.input.is_bfloat16);
  }
}

/// The offset from the input of `step` to that of the step to prefetch.
__device__ inline Count get_prefetch_offset(const Plan& plan, const Job& job,
                                            const TaskDescriptor& descriptor, Index step) {
  return plan.recurrence == kBackwardRecurrence
             ? get_min(step, kPrefetchDistance) * -job.input.step_stride
             : get_min(descriptor.step_count - 1 - step, kPrefetchDistance) * job.input.step_stride;
}

__device__ inline const Byte* get_step_input(const Job& job, const TaskDescriptor& descriptor,
                                             Index step) {
  return job.input.data + descriptor.input_offset + step * job.input.step_stride;
}

/// Sets `row` to the costs, in bits, of the scores at `step`, and prefetches those of a later step.
__device__ inline void load_score_costs(const Plan& plan, const Job& job,
                                        const TaskDescriptor& descriptor, Index thread_index,
                                        Index step, Cost* row, Index& invalid_step) {
  const Byte* const scores = get_step_input(job, descriptor, step);
  const Count prefetch_offset = get_prefetch_offset(plan, job, descriptor, step);
  if (job.input.element_bytes == 8) {
    load_typed_scores(plan, job, 8, thread_index, scores, prefetch_offset, row);
  } else if (job.input.element_bytes == 4) {
    load_typed_scores(plan, job, 4, thread_index, scores, prefetch_offset, row);
  } else {
    load_typed_scores(plan, job, 2, thread_index, scores, prefetch_offset, row);
  }
  for (Index slot = 0; slot < plan.slot_count; ++slot) {
    if (!(row[slot] <= kMaxStepScore)) invalid_step = get_min(invalid_step, step);
    row[slot] = has_state(plan, thread_index, slot) ? row[slot] * -kLog2E : kInfiniteCost;
  }
}

/// Sets `row` to the emissions at `step`: weights for kEmissionTable, and otherwise costs. Except
/// in the backward recurrence, `step` must be `reader`'s next step.
__device__ inline void load_emissions(const Plan& plan, const Job& job,
                                      const TaskDescriptor& descriptor, Index thread_index,
                                      CodeReader& reader, Index step, Cost* row, Cost* exchange,
                                      Index& invalid_step) {
  if (plan.emission_source == kInputScores) {
    load_score_costs(plan, job, descriptor, thread_index, step, row, invalid_step);
  } else if (plan.emission_source == kInputFeatures) {
    const Byte* const features = get_step_input(job, descriptor, step);
    prefetch_address(features + get_prefetch_offset(plan, job, descriptor, step));
    compute_feature_costs(plan, job, thread_index, features, step, row, exchange, invalid_step);
  } else if (plan.emission_source == kPackedCosts) {
    const Cost* const costs =
        reinterpret_cast<const Cost*>(reader.codes) +
        (static_cast<Count>(step) * plan.thread_count + thread_index) * plan.slot_count;
    for (Index slot = 0; slot < plan.slot_count; ++slot) row[slot] = costs[slot];
  } else {
    const Index code =
        plan.recurrence == kBackwardRecurrence
            ? static_cast<Index>(load_word(
                  reader.codes + static_cast<Count>(step) * plan.code_bytes, plan.code_bytes))
            : read_code(reader, plan.thread_count, plan.code_bytes, step);
    const Quad* const emissions = job.tables.emissions + (code * plan.code_stride + thread_index);
    for (Index slot = 0; slot < plan.slot_count; ++slot)
      row[slot] = emissions[slot / 4 * plan.quad_stride].values[slot % 4];
  }
}
