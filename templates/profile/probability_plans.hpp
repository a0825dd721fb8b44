// The plans and jobs of the float32 kernels, which sum over alignments. Include it after plans.hpp.
//
// Node k, from 0, is in lane k / stripe_count of stripe k % stripe_count. With a prime for the
// previous residue, and the members of NodeWeights taken at node k, the Forward recurrence is
//
//   match[k]        = (outflow'[k - 1] + begin' * entry) * emission[k][residue]
//   insertion[k]    = match'[k] * open_insertion + insertion'[k] * extend_insertion
//   deletion[k + 1] = match[k] * open_deletion + deletion[k] * extend_deletion
//   outflow[k]      = match[k] * leave_match + insertion[k] + deletion[k] * leave_deletion
//   end             = sum over k of match[k]
//
// Two factors are folded into the weights. `insertion` includes the transition to the next match
// state. `match` includes the node's exit factor: the total weight of reaching the end state from
// it, directly or through deletions.

template <class Weight>
struct NodeWeights {
  Weight entry;
  Weight leave_match;
  Weight open_insertion;
  Weight extend_insertion;
  Weight open_deletion;
  Weight extend_deletion;
  Weight leave_deletion;
  /// leave_deletion times the product of extend_deletion over the earlier nodes of the lane. It
  /// carries the deletion that enters the lane to this node's outflow.
  Weight lane_deletion;
};

/// For the accuracy kernel, each weight is 0 if the transition is possible and -inf otherwise,
/// products are sums, and there are no emissions.
struct ProbabilityPlan {
  Count stripe_count;
  /// For each residue code, a vector for each stripe.
  const float* emissions;
  /// For each stripe, a vector for each member of NodeWeights.
  const float* node_weights;
  /// For each shift 1, 2, 4..., a vector of the products of extend_deletion over that many lanes:
  /// those before each lane, and those after it.
  const float* preceding_lane_products;
  const float* following_lane_products;
};

/// The transition probabilities of the states N, J, C and E.
struct FlankWeights {
  double loop;
  double move;
  double end_to_j;
  double end_to_c;
};

/// A row is multiplied by 1 / kRescaleFactor whenever its total exceeds kRescaleFactor.
inline constexpr int kRescaleBits = 24;
inline constexpr float kRescaleFactor = 1 << kRescaleBits;

/// One row's special states. A true value is the stored one times kRescaleFactor ^ rescale_count.
struct SpecialStates {
  double n;
  double j;
  double c;
  double begin;
  double end;
  Count rescale_count;
};

/// A matrix row has three vectors for each stripe: match, insertion, and the deletions that start
/// within the lane. One more vector follows: the deletion that enters each lane.
inline constexpr int kMatrixVectorsPerStripe = 3;

constexpr Count count_matrix_row_vectors(Count stripe_count) {
  return kMatrixVectorsPerStripe * stripe_count + 1;
}

/// The running row has two vectors for each stripe, and then the deletion that enters each lane.
constexpr Count count_running_row_vectors(Count stripe_count) { return 2 * stripe_count + 1; }

/// A run of rows of Forward or Backward. Row i, from 1, belongs to residues[i - 1].
struct ProbabilityJob {
  const Byte* residues;
  Count length;
  FlankWeights flanks;
  /// In and out, so that a sequence can be processed in blocks. A new running row is all zeros.
  SpecialStates* running_states;
  void* running_row;
  /// Optional output for rows 0 to `length`.
  SpecialStates* special_states;
  /// Optional, for rows 0 to `length`. Forward fills all but row 0. Backward replaces the match and
  /// insertion cells by their posteriors, and then needs the remaining members.
  void* matrix;
  const SpecialStates* forward_states;
  /// A vector for each stripe, to which the posteriors of the match states are added.
  void* match_usage;
};

struct AccuracyJob {
  Count length;
  /// The matrix that Backward left.
  const void* posteriors;
  /// For rows 0 to `length`: the sum of the posteriors of state N up to that row.
  const float* begin_scores;
  void* running_row;
  /// Output for rows 0 to `length`: the cells, and the maximum match cell of each row.
  void* matrix;
  float* end_scores;
};

/// The two-state model of the bias filter. Every transition is divided by that from state 0 to 0.
struct CompositionJob {
  const Byte* residues;
  Count length;
  /// The odds of each residue code in state 1.
  const float* odds;
  float enter_weight;
  float stay_weight;
  float leave_weight;
  /// In and out: the Forward values of the two states are these times 2 ^ exponent.
  double states[2];
  Count exponent;
};

/// Scores are in HMMER's unsigned 8-bit units.
struct MsvJob {
  const Byte* residues;
  Count length;
  /// begin = max(0, loop_state - begin_cost)
  int begin_cost;
  /// loop_state = max(loop_state, end - end_cost)
  int end_cost;
  /// The kernel stops once loop_state reaches this value.
  int overflow_score;
  /// In and out: state J, or the base score if that is larger.
  int loop_state;
  /// A vector for each stripe.
  void* scratch;
};
