// The adjoint of forward.hpp. With a prime for the next residue,
//
//   outflow[k]   = inflow'[k + 1]
//   deletion[k]  = outflow[k] * leave_deletion + deletion[k + 1] * extend_deletion
//   insertion[k] = outflow[k] + insertion'[k] * extend_insertion
//   match[k]     = end + outflow[k] * leave_match + insertion'[k] * open_insertion
//                      + deletion[k + 1] * open_deletion
//   inflow[k]    = match[k] * emission[k][residue]
//   begin        = sum over k of inflow'[k] * entry
//
// A lane's first deletion is a linear function of the next row's inflows, so it is summed while
// those are computed, and each row takes one traversal.

/// Returns the previous row's `begin`. `row` holds each stripe's inflow and insertion.
template <bool kComputesPosteriors>
[[gnu::always_inline]] inline float update_backward_row(const ProbabilityPlan& plan, Count code,
                                                        Floats end, Floats* row, Floats* cells,
                                                        Floats posterior_scale, Floats* usage) {
  const Count stripe_count = plan.stripe_count;
  const auto* const stripes = reinterpret_cast<const StripeWeights*>(plan.node_weights);
  const Floats* const emissions = view_vectors(plan.emissions) + code * stripe_count;
  Floats deletion = row[2 * stripe_count];
  Floats outflow = shift_lanes<-1>(row[0]);
  Floats inflow{};
  Floats first_deletion{};
  Floats begin{};
  for (Count stripe = stripe_count - 1; stripe >= 0; --stripe) {
    const StripeWeights& weights = stripes[stripe];
    first_deletion = multiply_add(inflow, weights.lane_deletion, first_deletion);
    const Floats next_insertion = keep_in_register(row[2 * stripe + 1]);
    const Floats match =
        multiply_add(deletion, weights.open_deletion,
                     multiply_add(outflow, weights.leave_match,
                                  multiply_add(next_insertion, weights.open_insertion, end)));
    const Floats insertion = multiply_add(next_insertion, weights.extend_insertion, outflow);
    deletion = multiply_add(deletion, weights.extend_deletion, outflow * weights.leave_deletion);
    inflow = match * emissions[stripe];
    begin = multiply_add(inflow, weights.entry, begin);
    outflow = row[2 * stripe];
    row[2 * stripe] = inflow;
    row[2 * stripe + 1] = insertion;
    if constexpr (kComputesPosteriors) {
      Floats* const cell = cells + kMatrixVectorsPerStripe * stripe;
      const Floats match_posterior = cell[0] * match * posterior_scale;
      cell[0] = match_posterior;
      cell[1] = cell[1] * insertion * posterior_scale;
      usage[stripe] += match_posterior;
    }
  }
  first_deletion = multiply_add(shift_lanes<-1>(inflow), stripes[stripe_count - 1].lane_deletion,
                                first_deletion);
  row[2 * stripe_count] = compute_prefix_sum<-1>(shift_lanes<-1>(first_deletion),
                                                 view_vectors(plan.following_lane_products));
  return reduce_lanes<Reduction::sum>(begin)[0];
}

template <bool kComputesPosteriors>
inline void run_backward_rows(const ProbabilityPlan& shared_plan,
                              const ProbabilityJob& shared_job) {
  const ProbabilityPlan plan = shared_plan;
  const ProbabilityJob job = shared_job;
  Floats* const row = static_cast<Floats*>(job.running_row);
  SpecialStates states = *job.running_states;
  if (job.special_states != nullptr) job.special_states[job.length] = states;
  // A posterior is the product of the two stored cells and this scale.
  double scale = kComputesPosteriors ? 1 / (job.forward_states[job.length].c * job.flanks.move) : 0;
  for (Count position = job.length; position > 0; --position) {
    for (; needs_rescaling(states.begin); scale *= kRescaleFactor)
      rescale_row(row, plan.stripe_count, states);
    Floats* cells = nullptr;
    if constexpr (kComputesPosteriors) {
      cells =
          static_cast<Floats*>(job.matrix) + position * count_matrix_row_vectors(plan.stripe_count);
    }
    states.begin = update_backward_row<kComputesPosteriors>(
        plan, job.residues[position - 1], broadcast_float(static_cast<float>(states.end)), row,
        cells, broadcast_float(static_cast<float>(scale < 1e30 ? scale : 1e30)),
        static_cast<Floats*>(job.match_usage));
    states.j = states.j * job.flanks.loop + states.begin * job.flanks.move;
    states.n = states.j;
    states.c *= job.flanks.loop;
    states.end = states.c * job.flanks.end_to_c + states.j * job.flanks.end_to_j;
    if (job.special_states != nullptr) job.special_states[position - 1] = states;
    if constexpr (kComputesPosteriors) {
      for (Count i = job.forward_states[position - 1].rescale_count;
           i < job.forward_states[position].rescale_count; ++i)
        scale *= 1 / kRescaleFactor;
    }
  }
  *job.running_states = states;
}

inline void run_profile_backward(const ProbabilityPlan& plan, const ProbabilityJob& job) {
  if (job.matrix != nullptr) {
    run_backward_rows<true>(plan, job);
  } else {
    run_backward_rows<false>(plan, job);
  }
}
