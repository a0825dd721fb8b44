// The arguments that the host passes to a CUDA recurrence kernel. Include it after table.hpp.
//
// A task runs on one thread or on one block. Every thread owns the same number of states, called
// its slots. A row in memory is indexed [slot][thread], where the threads are those of a block or
// of 32 single-thread tasks, so a warp accesses whole cache lines. The emission and weight tables
// hold quads, which are four consecutive values of one thread.

constexpr Index kWarpSize = 32;
constexpr Index kNoIndex = ~0U;

/// The number of threads in a block that runs several tasks.
constexpr Index kMultiTaskBlockSize = 128;

/// Kernels read fewer than this many bytes past a task's last packed code.
constexpr Index kReadAheadBytes = 16;

/// The largest valid per-step score. Sums of larger ones could overflow.
constexpr double kMaxStepScore = 1e280;

template <class Cost>
struct alignas(16) BasicQuad {
  Cost values[4];
};

/// An edge. `source_index` indexes the exchange buffer (see plan.hpp) or a row in memory.
template <class Cost>
struct alignas(2 * sizeof(Cost)) BasicEdge {
  Cost cost;
  Index source_index;
};

/// The input of one task. Offsets are in elements of the corresponding arrays of BasicJob.
struct TaskDescriptor {
  Count input_offset;         // in bytes
  Count packed_offset;        // in bytes; a multiple of 16
  Count boundary_row_offset;  // in `initial_rows` and `final_rows`
  Count stored_step_offset;   // in rows of `stored_rows`, which single-thread tasks share
  Count output_offset;        // in steps of `paths` and `posteriors`
  Index step_count;
  Index final_state;      // kNoIndex selects the state of minimum cost
  Index has_initial_row;  // 1 if the task has a row in `initial_rows`, 0 if it starts a sequence
};

struct TaskResult {
  double renormalization_offset;  // the total that renormalization subtracted from the final row
  /// Excluding `renormalization_offset`: the cost of `final_state` (Viterbi) or of all paths.
  double cost;
  Index final_state;
  Index initial_state;
  Index invalid_step;   // the first step with an invalid observation, or kNoIndex
  Index has_underflow;  // 1 if the forward recurrence may have lost paths that matter
};

/// How the forward recurrence normalized one step; see forward.hpp.
struct alignas(16) StepScale {
  double min_emission_cost;
  double factor;
};

/// Observations in the element type and layout that their producer chose. Strides are in bytes.
struct InputArray {
  const Byte* data;
  Count step_stride;
  Count column_stride;
  Index element_bytes;
  Index is_bfloat16;  // distinguishes the two 2-byte floating-point formats
  /// An unsigned element is a valid symbol if it is below `symbol_limit`. With bit 31 set, it is
  /// the code of a symbol set if the other bits are in [symbol_limit, set_code_limit).
  Index symbol_limit;
  Index set_code_limit;
};

/// A model's tables in device memory.
template <class Cost>
struct ModelTables {
  /// Rows of the start and end weights.
  const Cost* start_weights;
  const Cost* end_weights;
  const BasicQuad<Cost>* emissions;
  /// The term weights that differ between threads.
  const BasicQuad<Cost>* weights;
  /// The edges that no term covers, in ELL format: each (slot, warp) pair has a range of
  /// `irregular_edges` whose length is a multiple of 32.
  const Index* irregular_edge_offsets;
  const BasicEdge<Cost>* irregular_edges;
  /// Indexed [slot][thread]: the score column, and the state. The unreachable states follow those.
  const Index* slot_columns;
  const Index* slot_states;

  /// For each state, its index in a row in memory and its final cost.
  const BasicEdge<Cost>* final_costs;
  /// For traceback: the incoming edges of each state, sorted by source. `edges` gives a source as
  /// a row index, and `edge_sources` gives it as a state.
  const Index* edge_offsets;
  const BasicEdge<Cost>* edges;
  const Index* edge_sources;
};

/// The single parameter of a kernel launch.
template <class Cost>
struct BasicJob {
  ModelTables<Cost> tables;
  const TaskDescriptor* descriptors;
  /// Scores, features, or symbols that the kernel first converts into `packed_observations`. Its
  /// data is null if the host has filled `packed_observations`.
  InputArray input;
  /// Codes of 1 or 4 bytes, or emission costs indexed [step][thread][slot].
  Byte* packed_observations;
  const Cost* initial_rows;
  Cost* final_rows;
  Cost* stored_rows;       // null, or a buffer for the row after every step
  StepScale* step_scales;  // indexed like the rows of `stored_rows`, then by interleaved task
  Byte* paths;             // null, or one state per step
  Byte* posteriors;        // indexed [step][state]
  TaskResult* results;
  Cost* scratch;
  Index task_count;
  Index output_element_bytes;  // 1 or 4 for `paths`; 4 or 8 for `posteriors`
  Index is_traceback_launch;   // see viterbi.hpp
};
