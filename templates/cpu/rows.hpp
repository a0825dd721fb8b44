// The intra-sequence kernel: one sequence, with one state per SIMD lane. The transition matrix is a
// sum of terms, each of which gives state j one source s(j) and one weight w(j), and every edge is
// in exactly one term. With o the symbol of a step, and (+) and (x) the semiring's operations,
//   next_row[j] = P(o)[j] (x) (+) over terms of (previous_row[s(j)] (x) w(j)).
// At level >= 1 the weights come from PT(o) and include P(o). The kinds of term are diagonals
// (s(j) = j + constant), broadcasts (s(j) is constant; these cover dense blocks), auxiliary states
// (a sum over many states, read by one or many) and gathers (the remaining sparse edges).
// Fixed-point input costs are at most kSaturationCost, and the renormalization interval keeps all
// sums below 2^32.

/// Loads the weights of `term` for vector `segment_offset + i` of its segment. `segment_offset` is
/// the start of a tile, and `i` an index within the tile.
[[gnu::always_inline]] inline Weights load_term_weights(const Term& term, const Cost* table,
                                                        Count segment_offset, Index i) {
  return is_static(term.weight_stride) && term.weight_stride == 0
             ? broadcast_cost(term.uniform_weight)
             : load_vector(
                   table + (term.weight_offset + segment_offset * term.weight_stride) * kLaneCount,
                   i);
}

/// Adds `tile`, the `width` new vectors at `segment_offset`, to the auxiliary states.
[[gnu::always_inline]] inline void accumulate_auxiliary_from_tile(const Segment& segment,
                                                                  Index width, Count segment_offset,
                                                                  const Weights* tile,
                                                                  const Cost* transitions,
                                                                  Weights* accumulators) {
  for (const Term& term : segment.to_auxiliary_states) {
    // Reduce the tile first, so that the dependency chain between tiles is one operation long.
    Weights sum =
        multiply_weights(tile[0], load_term_weights(term, transitions, segment_offset, 0));
    for (Index i = 1; i < width; ++i)
      sum = add_product(sum, tile[i], load_term_weights(term, transitions, segment_offset, i));
    accumulators[term.source] = add_weights(accumulators[term.source], sum);
  }
}

/// Adds each vector of `segment` in `row` to the auxiliary states, in two dependency chains.
[[gnu::always_inline]] inline void accumulate_auxiliary_from_segment(const Segment& segment,
                                                                     const Weights* row,
                                                                     const Cost* transitions,
                                                                     Weights* accumulators) {
  const Count vector_count = segment.end_vector - segment.begin_vector;
  const Weights* const sources = row + segment.begin_vector;
  for (const Term& term : segment.to_auxiliary_states) {
    Weights even_sum = get_zero();
    Weights odd_sum = get_zero();
    if (term.weight_stride == 0) {
      for (Count offset = 0; offset + 1 < vector_count; offset += 2) {
        even_sum = add_weights(even_sum, sources[offset]);
        odd_sum = add_weights(odd_sum, sources[offset + 1]);
      }
      if (vector_count % 2 != 0) even_sum = add_weights(even_sum, sources[vector_count - 1]);
      even_sum =
          multiply_weights(add_weights(odd_sum, even_sum), broadcast_cost(term.uniform_weight));
    } else {
      for (Count offset = 0; offset + 1 < vector_count; offset += 2) {
        even_sum =
            add_product(even_sum, sources[offset], load_term_weights(term, transitions, offset, 0));
        odd_sum = add_product(odd_sum, sources[offset + 1],
                              load_term_weights(term, transitions, offset, 1));
      }
      if (vector_count % 2 != 0)
        even_sum = add_product(even_sum, sources[vector_count - 1],
                               load_term_weights(term, transitions, vector_count - 1, 0));
      even_sum = add_weights(odd_sum, even_sum);
    }
    accumulators[term.source] = add_weights(accumulators[term.source], even_sum);
  }
}

// The next two functions add terms to `sums`, the `width` vectors at `segment_offset`. They branch
// once per term instead of once per vector, which keeps the generic engine fast.

[[gnu::always_inline]] inline void apply_broadcast_terms(const RowsPlan& plan,
                                                         const Segment& segment, Index width,
                                                         Count segment_offset,
                                                         const Weights* previous_row,
                                                         const Cost* weights, Weights* sums) {
  for (const Term& term : segment.broadcasts) {
    if (!segment.skips_impossible_states ||
        get_elements(previous_row)[term.source] < kSaturationCost) {
      const Weights source =
          broadcast_cost(plan.is_biased ? get_elements(previous_row)[term.source] + term.bias
                                        : get_elements(previous_row)[term.source]);
      if (width >= 4 && term.weight_stride == 0) {
        for (Index i = 0; i < width; ++i)
          sums[i] = add_product(sums[i], source, broadcast_cost(term.uniform_weight));
      } else {
        for (Index i = 0; i < width; ++i) {
          sums[i] = width >= 4
                        ? add_dense_product(sums[i], source,
                                            load_term_weights(term, weights, segment_offset, i))
                        : add_product(sums[i], source,
                                      load_term_weights(term, weights, segment_offset, i));
        }
      }
    }
  }
}

/// `previous_tile` points to the previous row, at the position of the tile being computed.
[[gnu::always_inline]] inline void apply_diagonal_terms(const Segment& segment, Index width,
                                                        Count segment_offset,
                                                        const Weights* previous_tile,
                                                        const Cost* weights, Weights* sums) {
  for (const Term& term : segment.diagonals) {
    const Weights* const sources = previous_tile + term.source;
    if (term.shift == 0) {
      for (Index i = 0; i < width; ++i)
        sums[i] =
            add_product(sums[i], sources[i], load_term_weights(term, weights, segment_offset, i));
    } else {
      for (Index i = 0; i < width; ++i)
        sums[i] = add_product(sums[i], load_shifted_vector(sources + i, term.shift),
                              load_term_weights(term, weights, segment_offset, i));
    }
  }
}

/// `transitions` is T, and `weights` is T at level 0 and PT(o) otherwise.
[[gnu::always_inline]] inline void update_rows_segment(
    const RowsPlan& plan, const Segment& segment, Index width, const Weights* previous_row,
    Weights* next_row, Weights* sum_row, const Cost* transitions, const Cost* weights,
    const Cost* emissions, const Weights* auxiliary_sums, Weights* accumulators) {
  // Rounding depends on the order of a sum, so sum-product uses the generic engine's order. With a
  // dynamic auxiliary index the accumulators are in memory, so that order is once per segment.
  const bool accumulates_tiles = !kIsSumProduct && is_static(segment.begin_vector);
  for (Count vector_index = segment.begin_vector; vector_index < segment.end_vector;
       vector_index += width) {
    const Count segment_offset = vector_index - segment.begin_vector;
    Weights sums[8];
    for (Index i = 0; i < width; ++i) sums[i] = get_zero();
    if (!segment.skips_impossible_states ||
        has_unsaturated_cost(emissions + vector_index * kLaneCount, width)) {
      apply_broadcast_terms(plan, segment, width, segment_offset, previous_row, weights, sums);
    }
    apply_diagonal_terms(segment, width, segment_offset, previous_row + vector_index, weights,
                         sums);
    for (const Term& term : segment.gathers) {
      for (Index i = 0; i < width; ++i) {
        const Weights sources = gather_costs(previous_row, plan.vector_count, plan.positions.data,
                                             term.source + segment_offset + i);
        sums[i] =
            add_product(sums[i], sources, load_term_weights(term, weights, segment_offset, i));
      }
    }
    for (const Term& term : segment.from_auxiliary_states) {
      for (Index i = 0; i < width; ++i) {
        sums[i] = add_product(sums[i], auxiliary_sums[term.source],
                              load_term_weights(term, weights, segment_offset, i));
      }
    }
    for (Index i = 0; i < width; ++i) {
      if (kIsSumProduct) (sum_row + vector_index)[i] = sums[i];
      if (plan.level == 0)
        sums[i] = multiply_weights(sums[i], load_vector(emissions + vector_index * kLaneCount, i));
      if (segment.needs_saturation) sums[i] = saturate_costs(sums[i]);
      (next_row + vector_index)[i] = sums[i];
    }
    if (accumulates_tiles)
      accumulate_auxiliary_from_tile(segment, width, segment_offset, sums, transitions,
                                     accumulators);
  }
  if (!accumulates_tiles)
    accumulate_auxiliary_from_segment(segment, next_row, transitions, accumulators);
}

/// Returns the emission weights of one step, at level 0.
[[gnu::always_inline]] inline const Cost* get_rows_emissions(const RowsPlan& plan, Count code,
                                                             const Weights* external_emissions) {
  return plan.has_external_emissions ? get_elements(external_emissions)
                                     : plan.P.data + code * plan.vector_count * kLaneCount;
}

/// Computes `next_row`. `accumulators` holds the per-lane partial sums of the auxiliary states:
/// those of `previous_row` on entry, and those of `next_row` on return.
[[gnu::always_inline]] inline void run_rows_step(const RowsPlan& plan, const Weights* previous_row,
                                                 Weights* next_row, Weights* sum_row, Count code,
                                                 const Cost* transitions,
                                                 const Weights* external_emissions,
                                                 Weights* auxiliary_sums, Weights* accumulators) {
  const Cost* const weights =
      plan.level == 0 ? transitions : plan.PT.data + code * plan.code_stride * kLaneCount;
  const Cost* const emissions =
      plan.level == 0 ? get_rows_emissions(plan, code, external_emissions) : nullptr;
  for (Index auxiliary_index = 0; auxiliary_index < plan.auxiliary_state_count; ++auxiliary_index) {
    auxiliary_sums[auxiliary_index] = sum_lanes(accumulators[auxiliary_index]);
    accumulators[auxiliary_index] = get_zero();
  }
  for (const Segment& segment : plan.segments) {
    // A constant width lets the compiler keep the tile in registers.
    if (segment.width == 8) {
      update_rows_segment(plan, segment, 8, previous_row, next_row, sum_row, transitions, weights,
                          emissions, auxiliary_sums, accumulators);
    } else if (segment.width == 4) {
      update_rows_segment(plan, segment, 4, previous_row, next_row, sum_row, transitions, weights,
                          emissions, auxiliary_sums, accumulators);
    } else if (segment.width == 2) {
      update_rows_segment(plan, segment, 2, previous_row, next_row, sum_row, transitions, weights,
                          emissions, auxiliary_sums, accumulators);
    } else {
      update_rows_segment(plan, segment, 1, previous_row, next_row, sum_row, transitions, weights,
                          emissions, auxiliary_sums, accumulators);
    }
  }
  if (plan.has_guard_vectors) {
    next_row[0] = next_row[plan.vector_count - 1] = broadcast_cost(kImpossibleWeight);
    if (kIsSumProduct) sum_row[0] = sum_row[plan.vector_count - 1] = get_zero();
  }
}

/// The kernel's entry point: runs `job.step_count` steps of the recurrence.
inline void run_rows_kernel(const RowsPlan& plan, const RowsJob& job) {
  Weights* const rows = job.rows;
  const Index* const codes = job.codes;
  const Weights* const external_emissions = job.external_emissions;
  const Count step_count = job.step_count;
  const Count row_index_mask = static_cast<int>(job.row_index_mask);
  const Count direction = kIsSumProduct ? job.direction : 1;
  const Cost* const transitions = kIsSumProduct ? job.weights : plan.T.data;
  Weights* const sum_rows = job.sums;
  const Count sum_stride = job.sum_stride;

  const Weights* previous_row = job.previous_row;
  if (!kIsSumProduct && job.starts_sequence != 0) {
    const Count code = codes[0];
    for (Index vector_index = 0; vector_index < plan.vector_count; ++vector_index) {
      rows[vector_index] =
          plan.level == 0
              ? saturate_costs(multiply_weights(
                    load_vector(plan.B.data, vector_index),
                    load_vector(get_rows_emissions(plan, code, external_emissions), vector_index)))
              : load_vector(plan.PB.data, code * plan.vector_count + vector_index);
    }
    previous_row = rows;
  }

  Weights* const auxiliary_sums =
      allocate_scratch<Weights>(job.scratch, plan.auxiliary_state_count + 1);
  Weights* const accumulators = allocate_scratch<Weights>(
      job.scratch + plan.auxiliary_state_count + 1, plan.auxiliary_state_count + 1);
  if (plan.auxiliary_state_count != 0) {
    for (Index auxiliary_index = 0; auxiliary_index < plan.auxiliary_state_count; ++auxiliary_index)
      accumulators[auxiliary_index] = get_zero();
    for (const Segment& segment : plan.segments)
      accumulate_auxiliary_from_segment(segment, previous_row, transitions, accumulators);
  }

  const bool is_register_resident = is_static(plan.vector_count) &&
                                    plan.vector_count <= kMaxRegisterVectors &&
                                    plan.supports_register_row;
  if (is_register_resident) {
    Weights* const register_row = allocate_scratch<Weights>(
        job.scratch + 2 * (plan.auxiliary_state_count + 1), plan.vector_count);
    Weights* const next_register_row = allocate_scratch<Weights>(
        job.scratch + 2 * (plan.auxiliary_state_count + 1) + plan.vector_count, plan.vector_count);
    for (Index vector_index = 0; vector_index < plan.vector_count; ++vector_index)
      register_row[vector_index] = previous_row[vector_index];
    for (Count step = job.starts_sequence; step < step_count; ++step) {
      Weights* const next_row = rows + (step * direction & row_index_mask) * plan.vector_count;
      run_rows_step(plan, register_row, next_register_row,
                    kIsSumProduct ? sum_rows + step * sum_stride : nullptr,
                    kIsSumProduct ? 0 : codes[step], transitions,
                    external_emissions + step * direction * plan.vector_count, auxiliary_sums,
                    accumulators);
      for (Index vector_index = 0; vector_index < plan.vector_count; ++vector_index)
        next_row[vector_index] = register_row[vector_index] = next_register_row[vector_index];
    }
  } else {
    for (Count step = job.starts_sequence; step < step_count; ++step) {
      Weights* const next_row = rows + (step * direction & row_index_mask) * plan.vector_count;
      run_rows_step(
          plan, previous_row, next_row, kIsSumProduct ? sum_rows + step * sum_stride : nullptr,
          kIsSumProduct ? 0 : codes[step], transitions,
          external_emissions + step * direction * plan.vector_count, auxiliary_sums, accumulators);
      previous_row = next_row;
    }
  }
}
