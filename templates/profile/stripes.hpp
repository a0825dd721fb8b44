// The profile recurrence for one target, with the nodes striped across the lanes (Farrar 2007).
// A row propagates deletions only within each lane. The deletion that enters a lane from the
// preceding one is applied while the next row reads the first `eager_stripe_count` stripes, so a
// row is normally traversed once. A deletion that can affect later stripes, which is rare except
// near a high-scoring hit, is propagated by a second traversal (the lazy-F correction).

/// Updates one stripe of a row for kTargetCount targets, which share the loads of the weights.
/// `incoming_deletion` is the deletion score at each lane's first node in the previous row.
/// `stripe_offset` is the number of stripes in earlier strips.
template <int kTargetCount, bool kIsEager>
[[gnu::always_inline]] inline void update_gapped_stripe(
    const StripesPlan<Score>& plan, Count stripe_offset, Count stripe,
    const Score* const* emissions, const Scores* begin, const Scores* incoming_deletion,
    Scores* diagonal, Scores* deletion, Scores* end, Scores* row_cells) {
  const Score* const transitions =
      plan.transition_scores.data + kTransitionScoreCount * (stripe_offset + stripe) * kLaneCount;
  const Count best_cell_index = 2 * kTargetCount * stripe;
  const Count insertion_index = best_cell_index + kTargetCount;
  Scores match[kTargetCount];
  for (int t = 0; t < kTargetCount; ++t) {
    match[t] = add_scores(max(diagonal[t], begin[t]), load_vector_at(emissions[t], stripe));
    diagonal[t] = row_cells[best_cell_index + t];
  }
  if constexpr (kIsEager) {
    const Scores deletion_prefix_sum =
        keep_in_register(load_vector_at(plan.deletion_prefix_sums.data, stripe_offset + stripe));
    for (int t = 0; t < kTargetCount; ++t)
      diagonal[t] = max(diagonal[t], add_scores(incoming_deletion[t], deletion_prefix_sum));
  }
  const Scores exit = keep_in_register(load_vector_at(transitions, 0));
  for (int t = 0; t < kTargetCount; ++t) end[t] = max(end[t], add_scores(match[t], exit));
  const Scores open_insertion = keep_in_register(load_vector_at(transitions, 1));
  const Scores extend_insertion = keep_in_register(load_vector_at(transitions, 2));
  for (int t = 0; t < kTargetCount; ++t) {
    const Scores insertion_cell = keep_in_register(row_cells[insertion_index + t]);
    row_cells[best_cell_index + t] = max(max(match[t], insertion_cell), deletion[t]);
    row_cells[insertion_index + t] =
        max(add_scores(match[t], open_insertion), add_scores(insertion_cell, extend_insertion));
  }
  const Scores open_deletion = keep_in_register(load_vector_at(transitions, 3));
  const Scores extend_deletion = keep_in_register(load_vector_at(transitions, 4));
  for (int t = 0; t < kTargetCount; ++t) {
    deletion[t] =
        max(add_scores(match[t], open_deletion), add_scores(deletion[t], extend_deletion));
  }
}

/// Updates one strip for one residue of each target.
///   diagonal, deletion  in: the strip's boundary cells in lane 0, and zero in the other lanes
///   deletion            out: the next strip's boundary cell, in the last lane
///   incoming_deletion   in: the previous row's values; out: this row's
///   end                 out: the maximum in each lane
///   next_begin          a lower bound on the next row's `begin`
template <int kTargetCount>
[[gnu::always_inline]] inline void update_gapped_row(const StripesPlan<Score>& plan, Count strip,
                                                     const Count* codes, const Scores* begin,
                                                     const Scores* next_begin, Scores* diagonal,
                                                     Scores* deletion, Scores* incoming_deletion,
                                                     Scores* end, Scores* row_cells) {
  const Count stripe_count = plan.stripe_count;
  const Count eager_stripe_count = plan.eager_stripe_count;
  const Count stripe_offset = strip * stripe_count;
  const Score* const cross_lane_scores =
      plan.cross_lane_deletion_scores.data + strip * kCrossLaneVectorCount * kLaneCount;
  const Score* emissions[kTargetCount];
  Scores boundary_deletion[kTargetCount];
  for (int t = 0; t < kTargetCount; ++t) {
    emissions[t] = plan.emissions.data +
                   (codes[t] * (plan.strip_count * stripe_count) + stripe_offset) * kLaneCount;
    diagonal[t] = shift_and_add(row_cells[2 * kTargetCount * (stripe_count - 1) + t], diagonal[t]);
    boundary_deletion[t] = deletion[t];
    deletion[t] = broadcast_score(plan.impossible_score);
  }
  for (Count stripe = 0; stripe < eager_stripe_count; ++stripe) {
    update_gapped_stripe<kTargetCount, true>(plan, stripe_offset, stripe, emissions, begin,
                                             incoming_deletion, diagonal, deletion, end, row_cells);
  }
  for (Count stripe = eager_stripe_count; stripe < stripe_count; ++stripe) {
    update_gapped_stripe<kTargetCount, false>(plan, stripe_offset, stripe, emissions, begin,
                                              incoming_deletion, diagonal, deletion, end,
                                              row_cells);
  }
#pragma GCC unroll 2
  for (int t = 0; t < kTargetCount; ++t) {
    incoming_deletion[t] = shift_and_add(deletion[t], boundary_deletion[t]);
    if (has_greater_lane(add_scores(incoming_deletion[t], load_vector_at(cross_lane_scores, 0)),
                         next_begin[t])) {
      incoming_deletion[t] =
          compute_prefix_max(incoming_deletion[t], cross_lane_scores + 2 * kLaneCount);
      deletion[t] =
          max(deletion[t], add_scores(incoming_deletion[t], load_vector_at(cross_lane_scores, 1)));
      for (Count stripe = eager_stripe_count; stripe < stripe_count; ++stripe) {
        const Count best_cell_index = 2 * kTargetCount * stripe + t;
        row_cells[best_cell_index] =
            max(row_cells[best_cell_index],
                add_scores(incoming_deletion[t],
                           load_vector_at(plan.deletion_prefix_sums.data, stripe_offset + stripe)));
      }
    }
  }
}

[[gnu::always_inline]] inline void update_ungapped_row(const StripesPlan<Score>& plan, Count code,
                                                       Scores begin, Scores& end,
                                                       Scores* row_cells) {
  const Count stripe_count = plan.stripe_count;
  const Score* const emissions = plan.emissions.data + code * stripe_count * kLaneCount;
  Scores diagonal =
      shift_and_add(row_cells[stripe_count - 1], create_first_lane_vector(plan.impossible_score));
  for (Count stripe = 0; stripe < stripe_count; ++stripe) {
    const Scores match = add_scores(max(diagonal, begin), load_vector_at(emissions, stripe));
    diagonal = row_cells[stripe];
    row_cells[stripe] = match;
    end = max(end, match);
  }
}

inline void run_profile_stripes(const StripesPlan<Score>& shared_plan,
                                const StripesJob<Score>& job) {
  // Stores cannot alias a local copy of the plan, so the compiler keeps it in registers.
  const StripesPlan<Score> plan = shared_plan;
  Scores* const saved_row = static_cast<Scores*>(job.scratch);
  Scores* const row_cells = allocate_scratch<Scores>(saved_row, 2 * plan.stripe_count);
  const bool is_resumed = job.first_position > 0;
  for (Index i = 0; i < 2 * plan.stripe_count; ++i)
    row_cells[i] = is_resumed ? saved_row[i] : broadcast_score(plan.impossible_score);
  const Byte* const residues = job.residues;
  const Count end_position = job.end_position;
  const Score loop_score = job.loop_score;

  Scores incoming_deletion =
      is_resumed ? saved_row[2 * plan.stripe_count] : broadcast_score(plan.impossible_score);
  Score loop_sum = static_cast<Score>(job.first_position * loop_score);
  Score relative_score = *job.relative_score;
  // begin - flank_score, which is positive once the earlier domains outweigh the re-entry score.
  Score multihit_offset = relative_score > -job.domain_reentry_score
                              ? static_cast<Score>(relative_score + job.domain_reentry_score)
                              : 0;
  for (Count position = job.first_position;
       position < end_position && relative_score <= plan.max_relative_score; ++position) {
    const Count code = residues[position];
    const Scores begin =
        broadcast_score(static_cast<Score>(drop_fraction_bits(loop_sum) + multihit_offset));
    loop_sum = static_cast<Score>(loop_sum + loop_score);
    Scores end = broadcast_score(plan.impossible_score);
    if (plan.gapped) {
      const Scores next_begin =
          broadcast_score(static_cast<Score>(drop_fraction_bits(loop_sum) + multihit_offset));
      Scores diagonal = create_first_lane_vector(plan.impossible_score);
      Scores deletion = diagonal;
      update_gapped_row<1>(plan, 0, &code, &begin, &next_begin, &diagonal, &deletion,
                           &incoming_deletion, &end, row_cells);
    } else {
      update_ungapped_row(plan, code, begin, end, row_cells);
    }
    end = subtract_scores(end, broadcast_score(drop_fraction_bits(loop_sum)));
    if (has_greater_lane(end, broadcast_score(relative_score))) {
      relative_score = reduce_max(end);
      if (relative_score > -job.domain_reentry_score)
        multihit_offset = static_cast<Score>(relative_score + job.domain_reentry_score);
      if (*job.improvement_count < job.improvement_capacity) {
        job.improvements[*job.improvement_count].position = position;
        job.improvements[*job.improvement_count].relative_score = relative_score;
      }
      *job.improvement_count += 1;
    }
  }
  *job.relative_score = relative_score;
  for (Index i = 0; i < 2 * plan.stripe_count; ++i) saved_row[i] = row_cells[i];
  saved_row[2 * plan.stripe_count] = incoming_deletion;
}

#if VITGEN_VECTOR_BYTES < 64 && VITGEN_SCORE_BITS < 64 && !VITGEN_SATURATES
/// Updates each subsequence's `relative_score` with the domains that end in `strip`. `boundaries`
/// holds the cells of the node before the strip on input, and of the strip's last node on output.
template <bool kHasBoundaries>
[[gnu::always_inline]] inline void align_pair_to_strip(const StripesPlan<Score>& plan, Count strip,
                                                       const Subsequence* subsequences,
                                                       Scores* row_cells,
                                                       BoundaryCells<Score>* boundaries,
                                                       Scores* relative_score) {
  for (Index i = 0; i < 4 * plan.stripe_count; ++i)
    row_cells[i] = broadcast_score(plan.impossible_score);
  Scores incoming_deletion[2];
  Scores loop_score[2];
  Scores loop_sum[2];
  Score previous_boundary_cell[2];
  for (int t = 0; t < 2; ++t) {
    incoming_deletion[t] = broadcast_score(plan.impossible_score);
    loop_score[t] = broadcast_score(static_cast<Score>(subsequences[t].loop_score));
    loop_sum[t] = broadcast_score(0);
    previous_boundary_cell[t] = plan.impossible_score;
  }
  for (Count position = 0; position < subsequences[0].length; ++position) {
    Count codes[2];
    codes[0] = subsequences[0].residues[position];
    codes[1] = 0;
    if (position < subsequences[1].length) {
      codes[1] = subsequences[1].residues[position];
    } else {
      loop_score[1] = broadcast_score(0);
    }
    Scores begin[2];
    Scores flank_score[2];
    Scores diagonal[2];
    Scores deletion[2];
    Scores end[2];
    for (int t = 0; t < 2; ++t) {
      begin[t] = drop_fraction_bits(loop_sum[t]);
      loop_sum[t] = add_scores(loop_sum[t], loop_score[t]);
      flank_score[t] = drop_fraction_bits(loop_sum[t]);
      diagonal[t] = create_first_lane_vector(previous_boundary_cell[t]);
      deletion[t] = create_first_lane_vector(kHasBoundaries ? boundaries[2 * position + t].deletion
                                                            : plan.impossible_score);
      end[t] = broadcast_score(plan.impossible_score);
    }
    update_gapped_row<2>(plan, strip, codes, begin, flank_score, diagonal, deletion,
                         incoming_deletion, end, row_cells);
    for (int t = 0; t < 2; ++t) {
      relative_score[t] = max(relative_score[t], subtract_scores(end[t], flank_score[t]));
      if constexpr (kHasBoundaries) {
        BoundaryCells<Score>& boundary = boundaries[2 * position + t];
        previous_boundary_cell[t] = boundary.best_cell;
        boundary.best_cell = row_cells[4 * (plan.stripe_count - 1) + t][kLaneCount - 1];
        boundary.deletion = deletion[t][kLaneCount - 1];
      }
    }
  }
}

/// Aligns two subsequences with gaps, interleaved to hide the latency of cross-lane operations.
/// Both finish one strip before the next, which keeps its transition scores and cells in L1.
inline void run_profile_pairs(const StripesPlan<Score>& shared_plan, const GroupJob& job) {
  const StripesPlan<Score> plan = shared_plan;
  Subsequence* const subsequences = job.subsequences;
  Scores* const row_cells = static_cast<Scores*>(job.scratch);
  BoundaryCells<Score>* const boundaries = static_cast<BoundaryCells<Score>*>(job.boundaries);
  Scores relative_score[2] = {broadcast_score(plan.impossible_score),
                              broadcast_score(plan.impossible_score)};
  if (plan.strip_count == 1) {
    align_pair_to_strip<false>(plan, 0, subsequences, row_cells, boundaries, relative_score);
  } else {
    for (Count i = 0; i < 2 * subsequences[0].length; ++i) {
      boundaries[i].best_cell = plan.impossible_score;
      boundaries[i].deletion = plan.impossible_score;
    }
#pragma GCC unroll 1
    for (Count strip = 0; strip < plan.strip_count; ++strip) {
      align_pair_to_strip<true>(plan, strip, subsequences, row_cells, boundaries, relative_score);
    }
  }
  for (int t = 0; t < 2; ++t) subsequences[t].relative_score = reduce_max(relative_score[t]);
}
#endif
