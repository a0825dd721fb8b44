// The static parameter of the CUDA recurrence kernels. Include it after job.hpp.
//
// All threads of a task execute the same code, so one term represents one edge per thread, into
// the state that the thread owns in a given slot. Threads read each other's costs from the
// exchange buffer, which is in shared memory if it fits there.

/// Recurrences.
constexpr Index kViterbiRecurrence = 0;
constexpr Index kForwardRecurrence = 1;
constexpr Index kBackwardRecurrence = 2;  // the terms are those of the transposed graph

/// Emission sources: where a step's emission weights come from.
constexpr Index kEmissionTable = 0;  // the table row of the step's code
constexpr Index kInputScores = 1;    // BasicJob::input
constexpr Index kPackedCosts = 2;    // BasicJob::packed_observations
constexpr Index kInputFeatures = 3;  // BasicJob::input, with BasicPlan::distribution

/// Distribution families; see distributions.hpp.
constexpr Index kGaussianFamily = 0;
constexpr Index kBernoulliFamily = 1;
constexpr Index kPoissonFamily = 2;
constexpr Index kMultinomialFamily = 3;

struct DistributionPlan {
  Index family;
  Index component_count;
  Index feature_count;
  bool has_floor;  // if every state's cost exceeds `floor_cost`, every state gets `floor_cost`
  double floor_cost;
  double max_feature;
};

/// Operand kinds: where a term reads the cost of its source.
constexpr Index kLocalOperand = 0;      // the thread's own slot `source`
constexpr Index kAuxiliaryOperand = 1;  // auxiliary state `source`
constexpr Index kBroadcastOperand = 2;  // exchange[source], the same element for every thread
/// exchange[source + (thread_index + thread_shift) % thread_count]
constexpr Index kNeighborOperand = 3;

template <class Cost>
struct BasicTerm {
  Index operand_kind;
  Index source;
  Index thread_shift;
  Index accumulator_index;  // 0 or 1: a long reduction uses two accumulators to hide latency
  Index weight_index;       // into each thread's weights, or kNoIndex if all threads use `cost`
  Cost cost;
};

/// A semiring sum of terms. It computes a slot, part of a slot's terms, or an auxiliary state,
/// which is also reduced across all threads.
template <class Cost>
struct BasicTarget {
  Index index;
  bool is_continuation;         // an earlier target holds a partial result for this slot
  bool uses_two_accumulators;   // some term has accumulator_index 1
  Index irregular_range_index;  // warp 0's index in `irregular_edge_offsets`, or kNoIndex
  Table<BasicTerm<Cost>> terms;
};

/// A slot that other threads read, and the offset of its per-thread costs in the exchange buffer.
struct SharedSlot {
  Index slot;
  Index exchange_offset;
};

template <class Cost>
struct BasicPlan {
  Index recurrence;
  Index state_count;
  Index node_count;  // the reachable states; they fill the slots of thread 0, then of thread 1, ...
  Index thread_count;  // per task
  Index slot_count;
  Index renormalization_interval;  // in steps
  Index emission_source;
  Index code_bytes;  // 1 or 4 for kEmissionTable
  /// Strides of the emission table in quads: between codes, and between the quads of one code.
  Index code_stride;
  Index quad_stride;
  Index register_weight_count;  // per thread: all weights, or a multiple of 4
  bool needs_upper_bound;       // see forward.hpp
  bool has_rows_in_registers;   // otherwise the rows are in scratch memory
  bool uses_shared_memory;      // otherwise the exchange buffer is in scratch memory
  /// In costs. The buffer starts with one partial result per warp for reductions over the task,
  /// and then one per warp for each auxiliary state.
  Index exchange_size;
  Index scratch_size;  // in costs, per task
  DistributionPlan distribution;
  Table<SharedSlot> shared_slots;
  Table<BasicTarget<Cost>> auxiliary_states;
  Table<BasicTarget<Cost>> targets;
};
