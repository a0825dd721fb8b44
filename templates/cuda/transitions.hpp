// The transitions of one step in any semiring, for a task that runs on one thread or one block:
//
//   next_row[j] = sum over edges (i, j) of row[i] * weight(i, j)
//
// Each edge is in exactly one term. Fixed-point costs and weights are at most kImpossibleWeight, so
// a product along a path through an auxiliary state stays below 2^32.

__device__ inline Cost load_source_cost(const Plan& plan, const Term& term, Index thread_index,
                                        const Cost* row, const Cost* auxiliary_costs,
                                        const Cost* exchange) {
  return term.operand_kind == kLocalOperand       ? row[term.source]
         : term.operand_kind == kAuxiliaryOperand ? auxiliary_costs[term.source]
         : term.operand_kind == kBroadcastOperand
             ? exchange[term.source]
             : exchange[term.source + (thread_index + term.thread_shift) % plan.thread_count];
}

__device__ inline Cost get_term_weight(const Plan& plan, const Term& term,
                                       const Cost* register_weights, const Quad& loaded_weights) {
  return term.weight_index == kNoIndex ? term.cost
         : term.weight_index < plan.register_weight_count
             ? register_weights[term.weight_index]
             : loaded_weights.values[term.weight_index % 4];
}

/// Sets destination[target.index] to this thread's sum of the target's terms and irregular
/// edges. Weights are numbered in order of use; those not in `register_weights` are loaded into
/// `loaded_weights` four at a time.
__device__ inline void sum_edges(const Plan& plan, const Target& target, const Job& job,
                                 Index thread_index, const Cost* row, const Cost* auxiliary_costs,
                                 const Cost* exchange, const Cost* register_weights,
                                 Quad& loaded_weights, Cost* destination) {
  Cost accumulator = target.is_continuation ? destination[target.index] : kAdditiveIdentity;
  Cost second_accumulator = kAdditiveIdentity;
  // A plan with rows in memory has no terms, and its loops are not unrolled. The static condition
  // removes code that would index `loaded_weights` dynamically, which needs local memory.
  if (plan.has_rows_in_registers) {
    for (const Term& term : target.terms) {
      if (term.weight_index != kNoIndex && term.weight_index >= plan.register_weight_count &&
          term.weight_index % 4 == 0) {
        loaded_weights =
            job.tables.weights[term.weight_index / 4 * plan.thread_count + thread_index];
      }
      const Cost product = multiply_weights(
          load_source_cost(plan, term, thread_index, row, auxiliary_costs, exchange),
          get_term_weight(plan, term, register_weights, loaded_weights));
      if (term.accumulator_index == 0) {
        accumulator = add_weights(accumulator, product);
      } else {
        second_accumulator = add_weights(second_accumulator, product);
      }
    }
  }
  if (target.uses_two_accumulators) accumulator = add_weights(accumulator, second_accumulator);
  if (target.irregular_range_index != kNoIndex) {
    const Index* const range =
        job.tables.irregular_edge_offsets + target.irregular_range_index + thread_index / kWarpSize;
    for (Index index = range[0] + thread_index % kWarpSize; index < range[1]; index += kWarpSize) {
      const DeviceEdge edge = job.tables.irregular_edges[index];
      accumulator = add_product(accumulator, exchange[edge.source_index], edge.cost);
    }
  }
  destination[target.index] = target.terms.size == 0 ? saturate_cost(accumulator) : accumulator;
}

__device__ inline void apply_transitions(const Plan& plan, const Job& job, Index thread_index,
                                         const Cost* row, Cost* next_row, Cost* exchange,
                                         const Cost* register_weights) {
  const Index warp_count = plan.thread_count / kWarpSize;
  Cost* const auxiliary_costs = allocate_scratch<Cost>(nullptr, plan.auxiliary_states.size);
  Quad loaded_weights{};
  for (const SharedSlot& shared_slot : plan.shared_slots)
    exchange[shared_slot.exchange_offset + thread_index] = row[shared_slot.slot];
  for (const Target& auxiliary_state : plan.auxiliary_states) {
    sum_edges(plan, auxiliary_state, job, thread_index, row, auxiliary_costs, exchange,
              register_weights, loaded_weights, auxiliary_costs);
    if (warp_count > 0)
      auxiliary_costs[auxiliary_state.index] =
          reduce_warp_sum(auxiliary_costs[auxiliary_state.index]);
    if (warp_count > 1)
      store_warp_partial(exchange + (auxiliary_state.index + 1) * warp_count, thread_index,
                         auxiliary_costs[auxiliary_state.index]);
  }
  synchronize_threads(plan.thread_count);
  if (warp_count > 1) {
    for (const Target& auxiliary_state : plan.auxiliary_states) {
      add_warp_partials(plan, exchange + (auxiliary_state.index + 1) * warp_count,
                        auxiliary_costs[auxiliary_state.index]);
    }
  }
  for (const Target& target : plan.targets) {
    sum_edges(plan, target, job, thread_index, row, auxiliary_costs, exchange, register_weights,
              loaded_weights, next_row);
  }
  synchronize_threads(plan.thread_count);
}
