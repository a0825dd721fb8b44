// The MSV filter: any number of ungapped segments in 8 bits. With a prime for the previous residue,
//   match[k] = add_saturating(max(match'[k - 1], begin), emission[k][residue])
// It reads the first `stripe_count` vectors of each row of the SSV filter's emissions, which are in
// the striped layout. Cells are offset by -128, where the addition saturates.

[[gnu::always_inline]] inline Scores broadcast_unsigned_score(int score) {
  return broadcast_score(static_cast<Score>((score < 0 ? 0 : score) - 128));
}

inline void run_profile_msv(const DiagonalsPlan& shared_plan, MsvJob& job) {
  const DiagonalsPlan plan = shared_plan;
  const Byte* const residues = job.residues;
  const Count length = job.length;
  const Count stripe_count = plan.stripe_count;
  Scores* const cells = static_cast<Scores*>(job.scratch);
  Scores match = broadcast_unsigned_score(0);
  for (Count stripe = 0; stripe < stripe_count; ++stripe) cells[stripe] = match;
  Scores begin = broadcast_unsigned_score(job.loop_state - job.begin_cost);
  Scores best_end = broadcast_unsigned_score(job.loop_state + job.end_cost);
  for (Count position = 0; position < length; ++position) {
    const Score* const emissions = plan.emissions.data + residues[position] * Count{plan.row_size};
    // The last column is padding, so a rotation serves as a shift.
    Scores diagonal = rotate_blocks<1>(match);
    Scores end = best_end;
    for (Count stripe = 0; stripe < stripe_count; ++stripe) {
      match = add_saturating(max(diagonal, begin), load_vector_at(emissions, stripe));
      diagonal = cells[stripe];
      cells[stripe] = match;
      end = max(end, match);
    }
    if (!has_greater_lane(end, best_end)) continue;
    best_end = reduce_lanes<Reduction::maximum>(end);
    job.loop_state = best_end[0] + 128 - job.end_cost;
    if (job.loop_state >= job.overflow_score) return;
    begin = broadcast_unsigned_score(job.loop_state - job.begin_cost);
  }
}
