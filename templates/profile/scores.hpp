// The score types of the max-plus profile kernels, and their operations. It is included after
// simd/vector.hpp, once for each combination of:
//   VITGEN_SCORE_BITS    8, 16 or 32 for fixed point, 64 for float64
//   VITGEN_SATURATES     1 if additions saturate, which needs 8 or 16 bits; 0 if they wrap

#if VITGEN_SCORE_BITS == 8
using Score = signed char;
using UnsignedScore = unsigned char;
#elif VITGEN_SCORE_BITS == 16
using Score = short;
using UnsignedScore = unsigned short;
#elif VITGEN_SCORE_BITS == 32
using Score = int;
using UnsignedScore = unsigned int;
#else
using Score = double;
using UnsignedScore = double;
#endif

using Scores [[gnu::vector_size(VITGEN_VECTOR_BYTES)]] = Score;
using UnsignedScores [[gnu::vector_size(VITGEN_VECTOR_BYTES)]] = UnsignedScore;
constexpr int kLaneCount = kLaneCountOf<Scores>;
constexpr int kCrossLaneVectorCount = count_cross_lane_vectors(kLaneCount);

[[gnu::always_inline]] inline Scores broadcast_score(Score score) { return score - Scores{}; }

/// Returns `score` in lane 0 and zero in the other lanes.
[[gnu::always_inline]] inline Scores create_first_lane_vector(Score score) { return Scores{score}; }

/// Broadcasts `word`, whose 32 bits must be filled with copies of one score.
[[gnu::always_inline]] inline Scores broadcast_word(int word) { return Scores(word - Words{}); }

/// Loads vector `index` of `table`, which need not be aligned.
[[gnu::always_inline]] inline Scores load_vector_at(const Score* table, Count index) {
  return load_unaligned<Scores>(table + index * kLaneCount);
}

/// Without saturation it wraps on overflow, which occurs only in lanes that have exceeded
/// `max_relative_score`.
[[gnu::always_inline]] inline Scores add_scores(Scores a, Scores b) {
#if VITGEN_SATURATES
  return add_saturating(a, b);
#else
  return Scores(UnsignedScores(a) + UnsignedScores(b));
#endif
}
[[gnu::always_inline]] inline Scores subtract_scores(Scores a, Scores b) {
  return Scores(UnsignedScores(a) - UnsignedScores(b));
}

/// result[i] = a[i - kShift] + weights[i], where a[j] = 0 for j < 0.
template <int kShift = 1>
[[gnu::always_inline]] inline Scores shift_and_add(Scores a, Scores weights) {
  return add_scores(extract_lanes<kLaneCount - kShift>(Scores{}, a), weights);
}

/// A max-plus prefix scan across the lanes. `weights` has one vector for each shift 1, 2, 4...
template <int kShift = 1>
[[gnu::always_inline]] inline Scores compute_prefix_max(Scores a, const Score* weights) {
  if constexpr (kShift == kLaneCount) {
    return a;
  } else {
    return compute_prefix_max<2 * kShift>(
        max(a, shift_and_add<kShift>(a, load_vector_at(weights, 0))), weights + kLaneCount);
  }
}

[[gnu::always_inline]] inline Score reduce_max(Scores a) {
  return reduce_lanes<Reduction::maximum>(a)[0];
}

/// Moves each block of a DiagonalsPlan's vector up by kCount blocks, cyclically.
template <int kCount, int... kLane>
[[gnu::always_inline]] inline Scores rotate_blocks(Scores a) {
  constexpr int kGroupCount = count_lane_groups(kLaneCount);
  constexpr int kGroupSize = kLaneCount / kGroupCount;
  if constexpr (sizeof...(kLane) == kLaneCount) {
    return __builtin_shufflevector(a, a, kLane...);
  } else {
    constexpr int kTargetLane = sizeof...(kLane);
    constexpr int kSourceBlock =
        (kTargetLane % kGroupSize * kGroupCount + kTargetLane / kGroupSize + kLaneCount - kCount) %
        kLaneCount;
    return rotate_blocks<kCount, kLane...,
                         kSourceBlock % kGroupCount * kGroupSize + kSourceBlock / kGroupCount>(a);
  }
}

/// Converts a running sum of `loop_score`, or a vector of such sums, to the scale of a score.
template <class Sum>
[[gnu::always_inline]] inline Sum drop_fraction_bits(Sum sum) {
#if VITGEN_SCORE_BITS == 64
  return sum;
#else
  return Sum(sum >> kLoopFractionBits);
#endif
}

// Only AVX-512 looks up a node's emissions in one instruction, so only it has the lanes layout.
#if VITGEN_VECTOR_BYTES == 64 && (VITGEN_SCORE_BITS == 16 || VITGEN_SCORE_BITS == 32)
/// Returns `table[code % kPaddedCodeCount]` in each lane.
[[gnu::always_inline]] inline Scores look_up_scores(const Score* table, Scores codes) {
#if VITGEN_SCORE_BITS == 16 && defined(__clang__)
  return __builtin_ia32_permvarhi512(load_vector_at(table, 0), codes);
#elif VITGEN_SCORE_BITS == 16
  return __builtin_shuffle(load_vector_at(table, 0), codes);
#elif defined(__clang__)
  return __builtin_ia32_vpermi2vard512(load_vector_at(table, 0), codes, load_vector_at(table, 1));
#else
  return __builtin_shuffle(load_vector_at(table, 0), load_vector_at(table, 1), codes);
#endif
}

/// Fills codes[0..3]: the low byte of each lane of codes[i] is residue `first_position + i` of that
/// lane's subsequence, or the stop code if the subsequence is shorter.
[[gnu::always_inline]] inline void load_residues(const Subsequence* subsequences,
                                                 Count first_position, Scores* codes) {
  constexpr int kScoreBytes = sizeof(Score);
  Score parts[4 / kScoreBytes][kLaneCount];
  for (int lane = 0; lane < kLaneCount; ++lane) {
    const Count remaining_count = subsequences[lane].length - first_position;
    Index word = 0;
    if (remaining_count >= 4) {
      __builtin_memcpy(&word, subsequences[lane].residues + first_position, 4);
    } else {
      for (Count i = 0; i < remaining_count; ++i)
        word |= Index{subsequences[lane].residues[first_position + i]} << (8 * i);
    }
    for (int part = 0; part < 4 / kScoreBytes; ++part)
      parts[part][lane] = Score(word >> (16 * part));
  }
  for (int i = 0; i < 4; ++i)
    codes[i] = load_vector_at(parts[i / kScoreBytes], 0) >> (8 * (i % kScoreBytes));
}
#endif
