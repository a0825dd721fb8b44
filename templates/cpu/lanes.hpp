// The inter-sequence kernel: each SIMD lane runs one sequence, or one chunk of a long one. With o
// the symbol of a step, and (+) and (x) the semiring's operations, the weight of state j is
//   first step  row[j] = B[j] (x) P(o)[j] = PB(o)[j]
//   level 0     next_row[j] = P(o)[j] (x) (+) over i of (previous_row[i] (x) T[i][j])
//   level >= 1  next_row[j] = (+) over i of (previous_row[i] (x) PT(o)[i][j])
// Fixed-point input costs are at most kSaturationCost, and the renormalization interval keeps all
// sums below 2^32.

[[gnu::always_inline]] inline Weights load_lanes_emission(const LanesPlan& plan, Index state,
                                                          Codes codes,
                                                          const Weights* external_emissions) {
  return plan.has_external_emissions
             ? external_emissions[state]
             : look_up_costs(plan.P.data + state * plan.code_stride, plan.code_stride, codes);
}

/// Returns an edge's element of PT(o) in each lane.
[[gnu::always_inline]] inline Weights load_folded_weights(const LanesPlan& plan, Count weight_index,
                                                          Codes codes) {
  return look_up_costs(plan.PT.data + weight_index * plan.code_stride, plan.code_stride, codes);
}

/// Computes the `width` states of `tile` into `next_row`. If stores are batched, the results remain
/// in `pending_stores` until the last state of the batch.
[[gnu::always_inline]] inline void update_lanes_tile(const LanesPlan& plan, const Tile& tile,
                                                     Index width, const Weights* previous_row,
                                                     Weights* next_row, Weights* sum_row,
                                                     Codes codes, const Cost* transitions,
                                                     const Weights* external_emissions,
                                                     Weights* pending_stores) {
  Weights sums[8];
  for (Index i = 0; i < width; ++i) {
    sums[i] = plan.level == 0
                  ? multiply_by_scalar(previous_row[tile.first_edge.source],
                                       transitions[tile.first_edge.weight_index + Count{i}])
                  : multiply_weights(
                        previous_row[tile.first_edge.source],
                        load_folded_weights(plan, tile.first_edge.weight_index + Count{i}, codes));
  }
  if (kIsSumProduct && width > 1) {
    // This loop is bound by loads, so it does not load the weight indices, which are consecutive.
    const Cost* edge_weights = transitions + tile.first_edge.weight_index;
    for (const TileEdge& edge : tile.remaining_edges) {
      edge_weights += width;
      for (Index i = 0; i < width; ++i)
        sums[i] = add_scalar_product(sums[i], previous_row[edge.source], edge_weights[i]);
    }
  } else {
    for (const TileEdge& edge : tile.remaining_edges) {
      for (Index i = 0; i < width; ++i) {
        sums[i] = plan.level == 0
                      ? add_scalar_product(sums[i], previous_row[edge.source],
                                           transitions[edge.weight_index + Count{i}])
                      : add_product(sums[i], previous_row[edge.source],
                                    load_folded_weights(plan, edge.weight_index + Count{i}, codes));
      }
    }
  }
  const bool batches_stores = is_static(tile.first_state) && plan.store_batch_size > 1;
  for (Index i = 0; i < width; ++i) {
    if (kIsSumProduct) sum_row[tile.first_state + Count{i}] = sums[i];
    if (plan.level == 0)
      sums[i] = multiply_weights(
          sums[i], load_lanes_emission(plan, tile.first_state + i, codes, external_emissions));
    if (batches_stores) {
      pending_stores[tile.first_state % plan.store_batch_size] =
          plan.needs_saturation ? saturate_costs(sums[i]) : sums[i];
    } else {
      next_row[tile.first_state + Count{i}] =
          plan.needs_saturation ? saturate_costs(sums[i]) : sums[i];
    }
  }
  if (batches_stores && ((tile.first_state + 1) % plan.store_batch_size == 0 ||
                         tile.first_state + 1 == plan.state_count)) {
    for (Index state = tile.first_state - tile.first_state % plan.store_batch_size;
         state <= tile.first_state; ++state) {
      next_row[state] = pending_stores[state % plan.store_batch_size];
    }
  }
}

/// Computes the auxiliary states of `previous_row` in place, and then the states of `next_row`.
[[gnu::always_inline]] inline void run_lanes_step(const LanesPlan& plan, Weights* previous_row,
                                                  Weights* next_row, Weights* sum_row, Codes codes,
                                                  const Cost* transitions,
                                                  const Weights* external_emissions) {
  for (const Tile& auxiliary_state : plan.auxiliary_states) {
    Weights sum =
        multiply_weights(previous_row[auxiliary_state.first_edge.source],
                         broadcast_cost(transitions[auxiliary_state.first_edge.weight_index]));
    for (const TileEdge& edge : auxiliary_state.remaining_edges)
      sum = add_scalar_product(sum, previous_row[edge.source], transitions[edge.weight_index]);
    previous_row[auxiliary_state.first_state] = sum;
  }
  Weights pending_stores[kMaxStoreBatchSize];
  for (const Tile& tile : plan.tiles) {
    // A constant width lets the compiler keep the tile in registers.
    if (tile.width == 1) {
      update_lanes_tile(plan, tile, 1, previous_row, next_row, sum_row, codes, transitions,
                        external_emissions, pending_stores);
    } else if (tile.width == 4) {
      update_lanes_tile(plan, tile, 4, previous_row, next_row, sum_row, codes, transitions,
                        external_emissions, pending_stores);
    } else {
      update_lanes_tile(plan, tile, 8, previous_row, next_row, sum_row, codes, transitions,
                        external_emissions, pending_stores);
    }
  }
}

/// The kernel's entry point: runs `job.step_count` steps of the recurrence.
inline void run_lanes_kernel(const LanesPlan& plan, const LanesJob& job) {
  Weights* const rows = job.rows;
  const Codes* const codes = job.codes;
  const Weights* const external_emissions = job.external_emissions;
  const Count step_count = job.step_count;
  const Count row_index_mask = static_cast<int>(job.row_index_mask);
  const Count direction = kIsSumProduct ? job.direction : 1;
  const Cost* const transitions = kIsSumProduct ? job.weights : plan.T.data;
  Weights* const sum_rows = job.sums;
  const Count sum_stride = job.sum_stride;

  Weights* previous_row = job.previous_row;
  if (!kIsSumProduct && job.starts_sequence != 0) {
    for (Index state = 0; state < plan.state_count; ++state) {
      rows[state] =
          plan.level == 0
              ? saturate_costs(multiply_weights(
                    broadcast_cost(plan.B[state]),
                    load_lanes_emission(plan, state, codes[0], external_emissions)))
              : look_up_costs(plan.PB.data + state * plan.code_stride, plan.code_stride, codes[0]);
    }
    previous_row = rows;
  }

  const bool is_register_resident =
      is_static(plan.vector_count) && plan.vector_count <= kMaxRegisterVectors;
  if (is_register_resident) {
    Weights* const register_row = allocate_scratch<Weights>(job.scratch, plan.vector_count);
    Weights* const next_register_row =
        allocate_scratch<Weights>(job.scratch + plan.vector_count, plan.state_count);
    for (Index state = 0; state < plan.state_count; ++state)
      register_row[state] = previous_row[state];
    for (Count step = job.starts_sequence; step < step_count; ++step) {
      Weights* const next_row = rows + (step * direction & row_index_mask) * plan.vector_count;
      run_lanes_step(plan, register_row, next_register_row,
                     kIsSumProduct ? sum_rows + step * sum_stride : nullptr,
                     kIsSumProduct ? Codes{} : codes[step], transitions,
                     external_emissions + step * direction * plan.state_count);
      for (Index state = 0; state < plan.state_count; ++state)
        next_row[state] = register_row[state] = next_register_row[state];
    }
  } else {
    for (Count step = job.starts_sequence; step < step_count; ++step) {
      Weights* const next_row = rows + (step * direction & row_index_mask) * plan.vector_count;
      run_lanes_step(plan, previous_row, next_row,
                     kIsSumProduct ? sum_rows + step * sum_stride : nullptr,
                     kIsSumProduct ? Codes{} : codes[step], transitions,
                     external_emissions + step * direction * plan.state_count);
      previous_row = next_row;
    }
  }
}
