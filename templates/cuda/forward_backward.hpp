// The forward and backward recurrences of one whole sequence, in a sum-product semiring:
//
//   alpha[t][j]    = f[t] e[t][j] sum_i alpha[t - 1][i] weight(i, j)
//   beta[t - 1][i] = sum_j weight(i, j) f[t] e[t][j] beta[t][j]
//   beta[T - 1][j] = end[j] / sum_k alpha[T - 1][k] end[k]
//   posterior[t][j] = alpha[t][j] beta[t][j]
//
// Unless it comes from a table, e[t] is the emissions divided by their maximum. At every fourth
// step f[t] brings the maximum of alpha[t] near 1, and otherwise it is 1. The backward recurrence
// reuses both scales, so the posteriors need no normalization.
//
// With probabilities, a state that underflows may matter later. No weight exceeds 2^8, so a step
// loses less than kUnderflowBound of any state. If Plan::needs_upper_bound, a first pass adds that
// much to every state at every step; the true likelihood lies between the results of the two
// passes, and they must agree. Otherwise every transition is at least 2^-100, so a state that
// underflowed cannot recover. In both cases a row's maximum must not fall below 2^-400, and then
// beta cannot overflow. The host repeats a task that fails these checks with logarithms.

constexpr Index kRescalingInterval = 4;
constexpr double kUnderflowBound = 0x1p-800;
constexpr double kMaxRowBits = 400;
constexpr double kMaxBoundGapBits = 1e-11;

/// The totals of one forward pass, in bits. The cost of all paths is their sum.
struct ForwardCosts {
  double emission_bits;
  double rescaling_bits;
  double final_bits;
};

/// Converts the emission costs in `row` to weights relative to `min_cost`.
__device__ inline void convert_emission_costs(const Plan& plan, double min_cost, Cost* row) {
  for (Index slot = 0; slot < plan.slot_count; ++slot)
    row[slot] = convert_to_weight(row[slot] - min_cost);
}

__device__ inline void rescale_row(const Plan& plan, Index thread_index, Cost* row, Cost* exchange,
                                   StepScale& scale, ForwardCosts& costs, Index& has_underflow) {
  Cost row_bits = estimate_bits(row[0]);
  for (Index slot = 1; slot < plan.slot_count; ++slot)
    row_bits = get_min(row_bits, estimate_bits(row[slot]));
  reduce_task_min(plan, thread_index, exchange, row_bits);
  if (kIsProbability && row_bits > kMaxRowBits) has_underflow = 1;
  if (row_bits == kInfiniteCost) row_bits = 0;
  costs.rescaling_bits += row_bits;
  scale.factor = convert_to_weight(-static_cast<double>(row_bits));
  for (Index slot = 0; slot < plan.slot_count; ++slot)
    row[slot] = multiply_weights(row[slot], scale.factor);
}

/// Sets `sum` to the semiring inner product of `row` with a row in memory, over the whole task.
__device__ inline void compute_inner_product(const Plan& plan, Index thread_index, const Cost* row,
                                             const Cost* memory_row, Cost* exchange, Cost& sum) {
  sum = kAdditiveIdentity;
  for (Index slot = 0; slot < plan.slot_count; ++slot)
    sum = add_product(sum, row[slot], memory_row[slot * get_row_width(plan) + thread_index]);
  reduce_task_sum(plan, thread_index, exchange, sum);
}

__device__ inline void run_forward_pass(const Plan& plan, const Job& job,
                                        const TaskDescriptor& descriptor, Index task_index,
                                        Index thread_index, bool is_upper_bound, Cost* row,
                                        Cost* next_row, Cost* exchange,
                                        const Cost* register_weights, ForwardCosts& costs,
                                        Index& has_underflow) {
  CodeReader reader = open_code_reader(job.packed_observations + descriptor.packed_offset,
                                       plan.thread_count, plan.code_bytes);
  const Cost increment = is_upper_bound ? kUnderflowBound : 0;
  Index invalid_step = kNoIndex;
  load_row(plan, job.tables.start_weights + thread_index, next_row);
#pragma unroll 1
  for (Index step = 0; step < descriptor.step_count; ++step) {
    if (step > 0)
      apply_transitions(plan, job, thread_index, row, next_row, exchange, register_weights);
    load_emissions(plan, job, descriptor, thread_index, reader, step, row, exchange, invalid_step);
    StepScale scale{0, kMultiplicativeIdentity};
    if (plan.emission_source != kEmissionTable) {
      Cost min_cost = 0;
      find_row_min(plan, thread_index, row, exchange, min_cost);
      scale.min_emission_cost = min_cost == kInfiniteCost ? 0 : min_cost;
      costs.emission_bits += scale.min_emission_cost;
      convert_emission_costs(plan, scale.min_emission_cost, row);
    }
    for (Index slot = 0; slot < plan.slot_count; ++slot) {
      row[slot] = plan.needs_upper_bound ? add_product(increment, row[slot], next_row[slot])
                                         : multiply_weights(row[slot], next_row[slot]);
    }
    if (step % kRescalingInterval == kRescalingInterval - 1)
      rescale_row(plan, thread_index, row, exchange, scale, costs, has_underflow);
    if (job.stored_rows != nullptr && !is_upper_bound) {
      store_row(plan, row,
                job.stored_rows + get_stored_row_offset(plan, descriptor, task_index, step) +
                    thread_index);
      if (thread_index == 0)
        job.step_scales[get_step_scale_offset(plan, descriptor, task_index, step)] = scale;
    }
  }
  report_invalid_step(job, task_index, invalid_step);
  Cost total = 0;
  compute_inner_product(plan, thread_index, row, job.tables.end_weights, exchange, total);
  costs.final_bits = convert_to_bits(total);
  if (kIsProbability && !(costs.final_bits <= kMaxRowBits)) has_underflow = 1;
}

__device__ inline void run_forward(const Plan& plan, const Job& job,
                                   const TaskDescriptor& descriptor, Index task_index,
                                   Index thread_index, Cost* row, Cost* next_row, Cost* exchange,
                                   const Cost* register_weights) {
  ForwardCosts costs{0, 0, 0};
  ForwardCosts upper_bound{0, 0, 0};
  Index has_underflow = 0;
#pragma unroll 1
  for (Index pass = plan.needs_upper_bound ? 0 : 1; pass < 2; ++pass) {
    upper_bound = costs;
    costs = ForwardCosts{0, 0, 0};
    run_forward_pass(plan, job, descriptor, task_index, thread_index,
                     plan.needs_upper_bound && pass == 0, row, next_row, exchange, register_weights,
                     costs, has_underflow);
  }
  // The emission totals are equal, and may be so large that they would absorb the gap.
  const double gap_bits = (costs.rescaling_bits - upper_bound.rescaling_bits) +
                          (costs.final_bits - upper_bound.final_bits);
  if (plan.needs_upper_bound && !(gap_bits <= kMaxBoundGapBits)) has_underflow = 1;
  if (thread_index == 0) {
    job.results[task_index].renormalization_offset = costs.emission_bits + costs.rescaling_bits;
    job.results[task_index].cost = costs.final_bits;
    job.results[task_index].has_underflow = has_underflow;
  }
}

/// Writes the posteriors of `step`. `row` is overwritten. Logarithms of very different magnitudes
/// accumulate rounding errors, so they are normalized.
__device__ inline void write_posteriors(const Plan& plan, const Job& job,
                                        const TaskDescriptor& descriptor, Index task_index,
                                        Index thread_index, Index step, const Cost* beta, Cost* row,
                                        Cost* exchange) {
  const Cost* const alpha =
      job.stored_rows + get_stored_row_offset(plan, descriptor, task_index, step);
  const Cost* const earlier_alpha = alpha - get_min(step, kPrefetchDistance) * get_row_size(plan);
  Cost total = kMultiplicativeIdentity;
  if (!kIsProbability) {
    compute_inner_product(plan, thread_index, beta, alpha, exchange, total);
    if (total == kImpossibleWeight) total = kMultiplicativeIdentity;
  }
  load_row(plan, alpha + thread_index, row);
  const Count offset = (descriptor.output_offset + step) * plan.state_count;
  for (Index slot = 0; slot < plan.slot_count; ++slot) {
    prefetch_address(earlier_alpha + slot * get_row_width(plan) + thread_index);
    if (has_state(plan, thread_index, slot)) {
      store_real(
          job.posteriors, job.output_element_bytes,
          offset + job.tables.slot_states[slot * plan.thread_count + thread_index],
          convert_to_probability(divide_weights(multiply_weights(row[slot], beta[slot]), total)));
    }
  }
  if (plan.node_count < plan.state_count) {
    const Index* const unreachable_states =
        job.tables.slot_states + plan.slot_count * plan.thread_count;
#pragma unroll 1
    for (Index index = thread_index; index < plan.state_count - plan.node_count;
         index += plan.thread_count) {
      store_real(job.posteriors, job.output_element_bytes, offset + unreachable_states[index], 0);
    }
  }
}

/// Runs after run_forward has stored the task's rows and scales. An impossible sequence gets 0.
__device__ inline void run_backward(const Plan& plan, const Job& job,
                                    const TaskDescriptor& descriptor, Index task_index,
                                    Index thread_index, Cost* row, Cost* beta, Cost* exchange,
                                    const Cost* register_weights) {
  CodeReader reader = open_code_reader(job.packed_observations + descriptor.packed_offset,
                                       plan.thread_count, plan.code_bytes);
  const Cost inverse_total =
      kIsProbability ? convert_to_weight(-job.results[task_index].cost) : kMultiplicativeIdentity;
  load_row(plan, job.tables.end_weights + thread_index, beta);
  for (Index slot = 0; slot < plan.slot_count; ++slot)
    beta[slot] = multiply_weights(beta[slot], inverse_total);
  Index invalid_step = kNoIndex;
  Index step = descriptor.step_count;
#pragma unroll 1
  while (step > 0) {
    --step;
    const StepScale scale =
        job.step_scales[get_step_scale_offset(plan, descriptor, task_index, step)];
    prefetch_address(job.step_scales +
                     get_step_scale_offset(plan, descriptor, task_index,
                                           step - get_min(step, kPrefetchDistance)));
    write_posteriors(plan, job, descriptor, task_index, thread_index, step, beta, row, exchange);
    load_emissions(plan, job, descriptor, thread_index, reader, step, row, exchange, invalid_step);
    if (plan.emission_source != kEmissionTable)
      convert_emission_costs(plan, scale.min_emission_cost, row);
    for (Index slot = 0; slot < plan.slot_count; ++slot)
      row[slot] = multiply_weights(row[slot], multiply_weights(beta[slot], scale.factor));
    apply_transitions(plan, job, thread_index, row, beta, exchange, register_weights);
  }
}
