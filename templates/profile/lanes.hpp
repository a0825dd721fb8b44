// The profile recurrence with one target in each lane, for one domain in fixed point.
// With one domain, a row does not depend on the previous row's `end`, so one loop over the nodes
// computes four rows. That divides the memory traffic of weights and cells by four, so L2 suffices.

template <bool kGapped>
[[gnu::always_inline]] inline void update_nodes(const LanesPlan<Score>& plan, const Scores* codes,
                                                const Scores* begin, Scores* end,
                                                Scores* row_cells) {
  Scores diagonal[4];
  Scores deletion[4];
  for (int row = 0; row < 4; ++row) {
    end[row] = broadcast_score(plan.impossible_score);
    diagonal[row] = broadcast_score(plan.impossible_score);
    deletion[row] = broadcast_score(plan.impossible_score);
  }
  const Score* const emissions = plan.emissions.data;
  const TransitionScores<int>* const transition_scores = plan.transition_scores.data;
  const Count node_count = plan.node_count;
  for (Count node = 0; node < node_count; ++node) {
    const TransitionScores<int> transitions = transition_scores[node];
    Scores best_cell = row_cells[2 * node];
    Scores insertion = row_cells[2 * node + 1];
#pragma GCC unroll 4
    for (int row = 0; row < 4; ++row) {
      const Scores match =
          add_scores(max(diagonal[row], begin[row]),
                     look_up_scores(emissions + node * kPaddedCodeCount, codes[row]));
      diagonal[row] = best_cell;
      if constexpr (kGapped) {
        end[row] = max(end[row], add_scores(match, broadcast_word(transitions.exit)));
        best_cell = max(max(match, deletion[row]), insertion);
        insertion = max(add_scores(match, broadcast_word(transitions.open_insertion)),
                        add_scores(insertion, broadcast_word(transitions.extend_insertion)));
        deletion[row] = max(add_scores(match, broadcast_word(transitions.open_deletion)),
                            add_scores(deletion[row], broadcast_word(transitions.extend_deletion)));
      } else {
        end[row] = max(end[row], match);
        best_cell = match;
      }
    }
    row_cells[2 * node] = best_cell;
    if constexpr (kGapped) row_cells[2 * node + 1] = insertion;
  }
}

inline void run_profile_lanes(const LanesPlan<Score>& plan, const GroupJob& job) {
  Subsequence* const subsequences = job.subsequences;
  Scores* const row_cells = static_cast<Scores*>(job.scratch);
  for (Index i = 0; i < 2 * plan.node_count; ++i)
    row_cells[i] = broadcast_score(plan.impossible_score);
  Scores loop_scores = broadcast_score(0);
  for (int lane = 0; lane < kLaneCount; ++lane)
    loop_scores[lane] = static_cast<Score>(subsequences[lane].loop_score);

  Scores loop_sum = broadcast_score(0);
  Scores relative_score = broadcast_score(plan.impossible_score);
  for (Count first_position = 0; first_position < subsequences[0].length; first_position += 4) {
    Scores codes[4];
    load_residues(subsequences, first_position, codes);
    Scores flank_scores[5];
    flank_scores[0] = drop_fraction_bits(loop_sum);
    for (int row = 0; row < 4; ++row) {
      loop_sum = add_scores(max(loop_sum, broadcast_score(plan.min_flank_sum)), loop_scores);
      flank_scores[row + 1] = drop_fraction_bits(loop_sum);
    }
    Scores end[4];
    if (plan.gapped) {
      update_nodes<true>(plan, codes, flank_scores, end, row_cells);
    } else {
      update_nodes<false>(plan, codes, flank_scores, end, row_cells);
    }
    for (int row = 0; row < 4; ++row)
      relative_score = max(relative_score, subtract_scores(end[row], flank_scores[row + 1]));
  }
  for (int lane = 0; lane < kLaneCount; ++lane)
    subsequences[lane].relative_score = relative_score[lane];
}
