// The optimal accuracy alignment (Holmes and Durbin 1998): the path with the largest sum of the
// posteriors of its emitting states. It has the shape of forward.hpp in the max-plus semiring:
//
//   match[k]        = match_posterior[k] + max(outflow'[k - 1], begin' + entry)
//   insertion[k]    = insertion_posterior[k]
//                     + max(match'[k] + open_insertion, insertion'[k] + extend_insertion)
//   deletion[k + 1] = max(match[k] + open_deletion, deletion[k] + extend_deletion)
//   outflow[k]      = max(match[k] + leave_match, insertion[k], deletion[k] + leave_deletion)

template <int kShift = 1>
[[gnu::always_inline]] inline Floats compute_prefix_max(Floats a, const Floats* lane_sums) {
  if constexpr (kShift == kLaneCount) {
    return a;
  } else {
    return compute_prefix_max<2 * kShift>(max(a, shift_lanes<kShift>(a) + *lane_sums),
                                          lane_sums + 1);
  }
}

inline void run_profile_accuracy(const ProbabilityPlan& plan, const AccuracyJob& job) {
  const Count stripe_count = plan.stripe_count;
  const Count row_size = count_matrix_row_vectors(stripe_count);
  const auto* const stripes = reinterpret_cast<const StripeWeights*>(plan.node_weights);
  const Floats impossible = broadcast_float(-__builtin_inff());
  Floats* const row = static_cast<Floats*>(job.running_row);
  Floats* cells = static_cast<Floats*>(job.matrix);
  const Floats* posteriors = static_cast<const Floats*>(job.posteriors);
  for (Count i = 0; i < 2 * stripe_count; ++i) row[i] = impossible;
  for (Count i = 0; i < row_size; ++i) cells[i] = impossible;
  Floats incoming_deletion = impossible;
  for (Count position = 1; position <= job.length; ++position) {
    cells += row_size;
    posteriors += row_size;
    const Floats begin = broadcast_float(job.begin_scores[position - 1]);
    Floats diagonal = shift_lanes<1>(
        max(incoming_deletion + stripes[stripe_count - 1].lane_deletion, row[2 * stripe_count - 2]),
        impossible);
    Floats deletion = impossible;
    Floats end = impossible;
    for (Count stripe = 0; stripe < stripe_count; ++stripe) {
      const StripeWeights& weights = stripes[stripe];
      const Count cell_index = kMatrixVectorsPerStripe * stripe;
      const Floats match = max(diagonal, begin + weights.entry) + posteriors[cell_index];
      const Floats insertion = row[2 * stripe + 1] + posteriors[cell_index + 1];
      diagonal = max(incoming_deletion + weights.lane_deletion, row[2 * stripe]);
      end = max(end, match);
      cells[cell_index] = match;
      cells[cell_index + 1] = insertion;
      cells[cell_index + 2] = deletion;
      row[2 * stripe] =
          max(max(match + weights.leave_match, insertion), deletion + weights.leave_deletion);
      row[2 * stripe + 1] =
          max(match + weights.open_insertion, insertion + weights.extend_insertion);
      deletion = max(match + weights.open_deletion, deletion + weights.extend_deletion);
    }
    incoming_deletion = compute_prefix_max(shift_lanes<1>(deletion, impossible),
                                           view_vectors(plan.preceding_lane_products));
    cells[row_size - 1] = incoming_deletion;
    job.end_scores[position] = reduce_lanes<Reduction::maximum>(end)[0];
  }
}
