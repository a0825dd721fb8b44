// The plans (static parameters) of the CPU kernels. The tables use the notation of Tyulyandin,
// Berezun and Grigorev: B is the start costs, T the transition costs and P(o) the emission costs of
// symbol o. Products are the semiring's. A level-0 kernel reads these tables; a level-1 kernel
// reads PB(o) = P(o) B and PT(o) = P(o) T instead. At level n, PT has an additional code for each
// n-gram of symbols, and the runtime folds n consecutive codes into that one.
//
// A sum-product plan holds only the topology. It is at level 0, has external emissions and no
// uniform weights, biases or skipped states, and the job provides T.

/// A row of at most this many vectors stays in registers between steps.
constexpr Index kMaxRegisterVectors = 24;

// ---- lanes (inter-sequence SIMD): a row has one vector per state, and one sequence per lane.

constexpr Index kMaxStoreBatchSize = 16;

/// The edges from one source to all states of a tile.
struct TileEdge {
  Index source;        // row index of a state or an auxiliary state
  Index weight_index;  // in T or PT, for the tile's first state; the other states' weights follow
};

/// `width` (1, 4 or 8) consecutive states whose incoming edges have the same sources.
struct Tile {
  Index first_state;
  Index width;
  TileEdge first_edge;
  Table<TileEdge> remaining_edges;
};

template <class Cost>
struct BasicLanesPlan {
  Index state_count;
  Index vector_count;  // per row: the states, then the auxiliary states
  Index level;
  bool has_external_emissions;  // the job provides the emission costs
  bool needs_saturation;        // costs could overflow before the next renormalization
  /// A store may alias the previous row, which forces the compiler to reload it. So if every tile
  /// has width 1, unrolled code defers the stores and issues this many at a time.
  Index store_batch_size;
  Index code_stride;  // elements per state in P and PB, and per edge in PT
  /// An auxiliary state is a weighted sum over several states. Each of its targets then has one
  /// edge from it instead of one from each of those states.
  Table<Tile> auxiliary_states;
  Table<Tile> tiles;
  /// At level 0, the minimum weight of a state's incoming edges may be moved from T into P. It is
  /// then also subtracted from B.
  Table<Cost> B;
  Table<Cost> T;
  Table<Cost> P;
  Table<Cost> PB;
  Table<Cost> PT;
};

// ---- rows (intra-sequence SIMD): a row has the costs of one sequence, with one state per lane.

/// One candidate cost for each state of a segment: a vector of sources plus a vector of weights.
template <class Cost>
struct BasicTerm {
  /// Diagonal: the offset from target to source, in vectors. Broadcast: the source's position.
  /// Gather: the index of its first vector in `positions`. Auxiliary state: its index.
  int source;
  Index shift;          // a diagonal's additional offset, in elements
  Index weight_offset;  // index of the first weight vector in T or PT(o)
  Index weight_stride;  // 1, or 0 if all weights are equal and only one tile is stored
  Cost uniform_weight;  // the common weight, if `weight_stride` is 0
  Cost bias;            // added to every weight of a broadcast, if the plan `is_biased`
};

/// The vectors [begin_vector, end_vector) of a row, which share one list of terms. They are
/// computed in tiles of `width` (1, 2, 4 or 8) vectors.
template <class Cost>
struct BasicSegment {
  Index begin_vector;
  Index end_vector;
  Index width;
  bool needs_saturation;
  bool skips_impossible_states;  // omit broadcasts from impossible states or into impossible tiles
  Table<BasicTerm<Cost>> diagonals;
  Table<BasicTerm<Cost>> broadcasts;
  Table<BasicTerm<Cost>> gathers;
  Table<BasicTerm<Cost>> from_auxiliary_states;
  /// Outgoing terms, from the segment's new costs to auxiliary states. Their weights are in T.
  Table<BasicTerm<Cost>> to_auxiliary_states;
};

template <class Cost>
struct BasicRowsPlan {
  Index vector_count;  // per row
  Index auxiliary_state_count;
  Index level;
  bool has_external_emissions;
  bool has_guard_vectors;  // the first and last vectors are padding that diagonals may read
  bool is_biased;
  bool supports_register_row;  // every term can read a register-resident row
  Index code_stride;           // vectors per code in PT
  Table<BasicSegment<Cost>> segments;
  Table<Index> positions;
  Table<Cost> B;
  Table<Cost> T;
  Table<Cost> P;
  Table<Cost> PB;
  Table<Cost> PT;
};

// ---- live (dominance pruning): a step processes only the states that can emit its symbol and are
// not dominated by the best state. All costs are float64.

/// Transition costs are stored in runs of this many consecutive targets.
constexpr Index kLiveRunLength = 8;
/// The maximum state count of a dense plan, and the maximum sequence count of a job.
constexpr Index kLiveMaxDenseStates = 64;
constexpr Index kLiveMaxGroupSize = 32;

struct LivePlan {
  Index state_count;
  Index padded_state_count;  // a multiple of kLiveRunLength; padding has infinite cost
  bool is_dense;             // T and P store full padded rows, not only the finite entries
  bool has_byte_codes;       // a code is one byte instead of four
  Table<double> B;
  Table<double> end_costs;
  /// In a sparse plan, an array of runs. Run 0 is all infinite, and the edges from state i are the
  /// runs [run_offsets[i], run_offsets[i + 1]).
  Table<double> T;
  Table<Index> run_offsets;
  Table<Index> run_first_targets;
  /// The edge from i to j is in run `run_indices[(i * padded_state_count + j) / kLiveRunLength]`.
  Table<Index> run_indices;
  /// The emission costs of code x start at P[emission_offsets[x]]. In a dense plan, equal rows are
  /// shared and row 0 is all zeros. In a sparse plan they end at emission_offsets[x + 1], and
  /// `emitting_states` has the state of each.
  Table<double> P;
  Table<Index> emission_offsets;
  Table<Index> emitting_states;
  /// With b the best state, state i is the best predecessor of no state if
  ///   cost[i] - cost[b] > dominance_margin[b] + dominance[b * dominance_stride + i].
  /// In a dense plan, `dominance_margin` is all zeros and b always dominates itself.
  Table<double> dominance_margin;
  Table<double> dominance;
  Index dominance_stride;
};

/// A state that was not pruned, with its cost relative to the best state of the same step.
struct Survivor {
  double cost;
  Index state;
  Index lane;
};

/// One sequence of a job. The members correspond to those of Task; a row has `state_count` costs.
struct LiveSequence {
  const Byte* observations;
  Count length;
  const double* initial_row;
  double* rows;  // receives the final row, or all rows if `writes_every_row`
  Index* path;
  Index final_state;  // a value >= `state_count` selects the best final state
  Index initial_state;
  double cost;
};

/// The arguments of one call of the live kernel: complete sequences, by decreasing length. Either
/// all or none of them have an `initial_row`, and likewise a `path`.
struct LiveJob {
  LiveSequence* sequences;
  Index sequence_count;
  bool writes_every_row;
  double* scratch;             // `sequence_count + 1` aligned rows of `padded_state_count` costs
  Survivor* traceback_buffer;  // two rows per sequence; with paths, also each step's survivors
  Count* step_offsets;         // with paths, maximum sequence length + 2 elements
};
