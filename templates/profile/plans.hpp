// The plans and jobs of the profile kernels. Include it after table.hpp.
//
// Scores are log-odds in bits, and larger is better. Potentials are folded into the weights so that
// every transition into a match state scores 0. With a prime for the previous residue, node k is
//
//   match        = max(best_cell'[k - 1], begin) + emission[k][residue]
//   best_cell[k] = max(match, insertion[k], deletion)
//   end          = max(end, match + exit)
//   insertion[k] = max(match + open_insertion, insertion[k] + extend_insertion)
//   deletion     = max(match + open_deletion, deletion + extend_deletion)
//
// The flank score is the score of leaving every residue so far unaligned. After residue i, from 1,
//
//   flank_score[i] = i * loop_score
//   relative_score = max(relative_score, end - flank_score[i])
//
// A kernel returns relative_score. With one domain, `begin` for residue i is flank_score[i - 1].
// Without gaps, best_cell[k] = match and exit = 0.

/// The length of a node's emission row: the number of residue codes, padded to a power of two.
inline constexpr int kPaddedCodeCount = 32;

/// In fixed point, `loop_score` and its running sum have this many more fraction bits than a score.
/// The sum is rounded down to a score wherever it is used.
inline constexpr int kLoopFractionBits = 5;

/// One node's transition weights in the recurrence above.
template <class Score>
struct TransitionScores {
  Score exit;
  Score open_insertion;
  Score extend_insertion;
  Score open_deletion;
  Score extend_deletion;
};

/// A part of a target that contains no stop code. A fixed-point kernel aligns one domain to it.
struct Subsequence {
  const Byte* residues;
  Count length;
  int loop_score;
  /// The result. A value above the weights' `max_relative_score` only indicates overflow.
  int relative_score;
};

/// The plan of the kernel that aligns one target in each SIMD lane.
template <class Score>
struct LanesPlan {
  Index node_count;
  bool gapped;
  Score impossible_score;
  /// The lower clamp on the running sum of `loop_score`, for lanes whose target has ended.
  Score min_flank_sum;
  /// kPaddedCodeCount scores for each node.
  Table<Score> emissions;
  /// A 16-bit weight is stored in both halves of its int, since 32-bit broadcasts are faster.
  Table<TransitionScores<int>> transition_scores;
};

/// The cells of a strip's last node for one residue, which are the inputs of the next strip.
template <class Score>
struct BoundaryCells {
  Score best_cell;
  Score deletion;
};

/// Subsequences that are aligned together: one in each lane, or a pair in the striped layout.
struct GroupJob {
  /// The longest subsequence is first.
  Subsequence* subsequences;
  /// Two vectors for each node, or four for each stripe.
  void* scratch;
  /// If strip_count > 1, two BoundaryCells for each residue of the longest subsequence.
  void* boundaries;
};

inline constexpr int kTransitionScoreCount = sizeof(TransitionScores<char>);

/// The number of vectors in StripesPlan::cross_lane_deletion_scores for one strip.
constexpr int count_cross_lane_vectors(int lane_count) {
  return lane_count == 1 ? 2 : 1 + count_cross_lane_vectors(lane_count / 2);
}

/// The plan of the striped kernels. The nodes are split into equal strips; only the pairs kernel
/// uses more than one. A strip's node k, from 0, is in lane k / stripe_count of vector
/// k % stripe_count.
template <class Score>
struct StripesPlan {
  Index strip_count;
  /// Stripes per strip.
  Index stripe_count;
  /// Every row applies the deletion that enters a lane to this many leading stripes (the eager part
  /// of the lazy-F correction). It is less than `stripe_count`.
  Index eager_stripe_count;
  bool gapped;
  Score impossible_score;
  /// The kernel stops once the relative score exceeds this value.
  Score max_relative_score;
  /// For each code, a vector for each stripe of each strip.
  Table<Score> emissions;
  /// For each stripe, a vector for each member of TransitionScores.
  Table<Score> transition_scores;
  /// For each stripe, the sum of extend_deletion over the stripes before it.
  Table<Score> deletion_prefix_sums;
  /// For each strip, these vectors of sums of extend_deletion:
  ///   0      the maximum from a lane's first node to any node after the eager stripes;
  ///   1      the sum over the whole lane;
  ///   2 + j  the sum over the 2^j preceding lanes, or `impossible_score` if the strip has fewer.
  Table<Score> cross_lane_deletion_scores;
};

/// A new running maximum of the relative score, reached at the 0-based residue index `position`.
struct ScoreImprovement {
  Count position;
  double relative_score;
};

/// One subsequence for the striped kernel, which can align several domains.
template <class Score>
struct StripesJob {
  const Byte* residues;
  /// The kernel processes residues `first_position` to `end_position` - 1. Unless it starts at 0,
  /// it resumes from the row that the previous call left in `scratch`.
  Count first_position;
  Count end_position;
  Score loop_score;
  /// The score added for starting a further domain; `impossible_score` allows only one domain.
  Score domain_reentry_score;
  /// On input, the relative score of the preceding subsequences; on output, the result.
  Score* relative_score;
  /// Two vectors for each stripe, and one more.
  void* scratch;
  /// `*improvement_count` counts every improvement; only `improvement_capacity` are stored.
  ScoreImprovement* improvements;
  Count improvement_capacity;
  Count* improvement_count;
};

/// The maximum number of vectors of diagonals that advance together.
inline constexpr int kMaxBandVectorCount = 10;

/// The number of times that a band of `vector_count` vectors traverses the stripes before it
/// restarts at stripe 0 with its lanes rotated by that number. Repeats amortise the rotation, but
/// lengthen the rows of emissions, so a large profile, whose rows would then exceed L1, has one.
constexpr int get_repeat_count(int vector_count, bool is_large_profile) {
  return vector_count <= 2 ? 16 / vector_count : vector_count <= 4 ? 4 : is_large_profile ? 1 : 2;
}

/// With AVX2, the low half of a vector holds the even blocks of columns and the high half the odd
/// ones, so that a rotation by an even count is one shuffle within each half.
constexpr int count_lane_groups(int lane_count) { return lane_count == 32 ? 2 : 1; }

struct Band {
  Index first_stripe;
  Index vector_count;
};

/// The plan of the SSV filter. The nodes and at least one padding column form a circular array,
/// which diagonals wrap around. Block i of vector t is column t + i * stripe_count, so a diagonal
/// advances by one whole vector per residue.
struct DiagonalsPlan {
  Index stripe_count;
  /// A partition of the stripes. All bands have the same repeat count.
  Table<Band> bands;
  /// Scores per residue code in `emissions`: the vectors of every repeat, plus one band.
  Index row_size;
  bool is_large_profile;
  Table<signed char> emissions;
};

struct DiagonalsJob {
  Subsequence* subsequences;
  Count subsequence_count;
};
