// The SSV filter: the best ungapped segment in 8 bits, with one matrix diagonal in each lane.
//   segment = add_saturating(segment, emission);  best = max(best, segment)
// Diagonals are independent, so a band of them stays in registers while it advances through the
// emissions. Scores are offset so that an empty segment is -128, where the addition saturates.

template <int kVectorCount, int kRepeatCount>
[[gnu::always_inline]] inline void score_band(const DiagonalsPlan& plan,
                                              const Subsequence& subsequence, Count first_stripe,
                                              Scores& best_scores) {
  Scores segment[kVectorCount];
  Scores partial_maxima[4] = {best_scores, best_scores, best_scores, best_scores};
  for (int i = 0; i < kVectorCount; ++i) segment[i] = broadcast_score(-128);
  const Byte* const residues = subsequence.residues;
  const Count row_size = plan.row_size;
  Count position = 0;
  while (position < subsequence.length) {
    const Count rotation_position =
        position + kRepeatCount * static_cast<Count>(plan.stripe_count) - first_stripe;
    const Count end_position =
        rotation_position < subsequence.length ? rotation_position : subsequence.length;
    const Score* emissions = plan.emissions.data + first_stripe * kLaneCount;
    for (; position < end_position; ++position) {
      const Score* const row = emissions + residues[position] * row_size;
#pragma GCC unroll 10
      for (int i = 0; i < kVectorCount; ++i) {
        segment[i] = add_saturating(segment[i], load_vector_at(row, i));
        partial_maxima[i % 4] = max(partial_maxima[i % 4], segment[i]);
      }
      emissions += kLaneCount;
    }
#pragma GCC unroll 10
    for (int i = 0; i < kVectorCount; ++i) {
      segment[i] = rotate_blocks<kRepeatCount>(segment[i]);
    }
    first_stripe = 0;
  }
  best_scores =
      max(max(partial_maxima[0], partial_maxima[1]), max(partial_maxima[2], partial_maxima[3]));
}

/// Makes `vector_count` a template argument, so that the compiler keeps the band in registers.
template <int kVectorCount>
[[gnu::always_inline]] inline void dispatch_band(const DiagonalsPlan& plan,
                                                 const Subsequence& subsequence, Count first_stripe,
                                                 Count vector_count, Scores& best_scores) {
  if (vector_count == kVectorCount && kVectorCount >= kMaxBandVectorCount / 2 &&
      plan.is_large_profile) {
    score_band<kVectorCount, get_repeat_count(kVectorCount, true)>(plan, subsequence, first_stripe,
                                                                   best_scores);
  } else if (vector_count == kVectorCount) {
    score_band<kVectorCount, get_repeat_count(kVectorCount, false)>(plan, subsequence, first_stripe,
                                                                    best_scores);
  } else if constexpr (kVectorCount > 1) {
    dispatch_band<kVectorCount - 1>(plan, subsequence, first_stripe, vector_count, best_scores);
  }
}

inline void run_profile_diagonals(const DiagonalsPlan& plan, const DiagonalsJob& job) {
  for (Count index = 0; index < job.subsequence_count; ++index) {
    Subsequence& subsequence = job.subsequences[index];
    Scores best_scores = broadcast_score(-128);
    for (const Band& band : plan.bands)
      dispatch_band<kMaxBandVectorCount>(plan, subsequence, band.first_stripe, band.vector_count,
                                         best_scores);
    subsequence.relative_score = reduce_max(best_scores) + 128;
  }
}
