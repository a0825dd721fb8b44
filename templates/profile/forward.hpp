// The Forward recurrence of probability_plans.hpp, in one traversal for each row. Deletions are
// linear, so a row propagates only those that start within each lane. A prefix scan then finds the
// deletion that enters each lane, and the next row adds its share as it reads each outflow.

/// Returns the row's `end`. `row` holds each stripe's outflow and its next insertion.
template <bool kStoresMatrix>
[[gnu::always_inline]] inline float update_forward_row(const ProbabilityPlan& plan, Count code,
                                                       Floats begin, Floats* row, Floats* cells) {
  const Count stripe_count = plan.stripe_count;
  const auto* const stripes = reinterpret_cast<const StripeWeights*>(plan.node_weights);
  const Floats* const emissions = view_vectors(plan.emissions) + code * stripe_count;
  const Floats incoming_deletion = row[2 * stripe_count];
  Floats diagonal = shift_lanes<1>(multiply_add(
      incoming_deletion, stripes[stripe_count - 1].lane_deletion, row[2 * stripe_count - 2]));
  Floats deletion{};
  Floats end{};
  for (Count stripe = 0; stripe < stripe_count; ++stripe) {
    const StripeWeights& weights = stripes[stripe];
    const Floats match = multiply_add(begin, weights.entry, diagonal) * emissions[stripe];
    const Floats insertion = keep_in_register(row[2 * stripe + 1]);
    diagonal = multiply_add(incoming_deletion, weights.lane_deletion, row[2 * stripe]);
    end += match;
    if constexpr (kStoresMatrix) {
      cells[kMatrixVectorsPerStripe * stripe] = match;
      cells[kMatrixVectorsPerStripe * stripe + 1] = insertion;
      cells[kMatrixVectorsPerStripe * stripe + 2] = deletion;
    }
    row[2 * stripe] = multiply_add(deletion, weights.leave_deletion,
                                   multiply_add(match, weights.leave_match, insertion));
    row[2 * stripe + 1] =
        multiply_add(match, weights.open_insertion, insertion * weights.extend_insertion);
    deletion = multiply_add(deletion, weights.extend_deletion, match * weights.open_deletion);
  }
  row[2 * stripe_count] =
      compute_prefix_sum<1>(shift_lanes<1>(deletion), view_vectors(plan.preceding_lane_products));
  if constexpr (kStoresMatrix)
    cells[kMatrixVectorsPerStripe * stripe_count] = row[2 * stripe_count];
  return reduce_lanes<Reduction::sum>(end)[0];
}

template <bool kStoresMatrix>
inline void run_forward_rows(const ProbabilityPlan& shared_plan, const ProbabilityJob& shared_job) {
  // Stores cannot alias local copies, so the compiler keeps them in registers.
  const ProbabilityPlan plan = shared_plan;
  const ProbabilityJob job = shared_job;
  Floats* const row = static_cast<Floats*>(job.running_row);
  Floats* cells = static_cast<Floats*>(job.matrix);
  SpecialStates states = *job.running_states;
  if (job.special_states != nullptr) job.special_states[0] = states;
  for (Count position = 0; position < job.length; ++position) {
    while (needs_rescaling(states.end)) rescale_row(row, plan.stripe_count, states);
    if constexpr (kStoresMatrix) cells += count_matrix_row_vectors(plan.stripe_count);
    states.end = update_forward_row<kStoresMatrix>(
        plan, job.residues[position], broadcast_float(static_cast<float>(states.begin)), row,
        cells);
    states.n *= job.flanks.loop;
    states.j *= job.flanks.loop;
    states.begin = (states.n + states.j) * job.flanks.move +
                   states.end * (job.flanks.end_to_j * job.flanks.move);
    states.j += states.end * job.flanks.end_to_j;
    states.c = states.c * job.flanks.loop + states.end * job.flanks.end_to_c;
    if (job.special_states != nullptr) job.special_states[position + 1] = states;
  }
  *job.running_states = states;
}

inline void run_profile_forward(const ProbabilityPlan& plan, const ProbabilityJob& job) {
  if (job.matrix != nullptr) {
    run_forward_rows<true>(plan, job);
  } else {
    run_forward_rows<false>(plan, job);
  }
}
