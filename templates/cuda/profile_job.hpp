// The arguments that the host passes to a CUDA profile kernel. Include it after job.hpp.
//
// The nodes are split into strips, and each strip is divided among the threads of a thread group.
// A Word holds one 32-bit score, or the 16-bit scores of two subsequences aligned simultaneously.

using Word = unsigned int;

/// Shared memory serves 16-byte loads to eight threads at a time, so a group of eight has no bank
/// conflicts for any residues.
constexpr Index kThreadGroupSize = 8;
/// Code 0 is the stop symbol, which pads the shorter subsequence of a pair.
constexpr Index kResidueCodeCount = 27;
/// The number of members of the CPU profile kernels' TransitionScores.
constexpr Index kTransitionCount = 5;
/// `loop_score` and its running sum have this many more fraction bits than a score.
constexpr int kLoopFractionBits = 5;

/// The static parameter. It contains no weights, so one kernel serves all profiles of one shape.
struct ProfilePlan {
  Index slot_count;  // nodes per thread in a strip
  Index quad_count;  // quads of emissions per thread and residue code
  bool is_gapped;
};

struct SubsequenceDescriptor {
  Count residue_offset;
  int length;  // 0 for padding in a thread group or a block
  int loop_score;
};

/// first.length >= second.length, and a job's descriptors are sorted by decreasing first.length.
struct ThreadGroupDescriptor {
  SubsequenceDescriptor first;
  SubsequenceDescriptor second;
  Count boundary_offset;
};

/// The cells that the last node of a strip passes to the next strip, for one residue.
struct alignas(8) BoundaryCells {
  Word best_cell;
  Word deletion;
};

struct ProfileJob {
  const BasicQuad<Word>* emissions;  // indexed [strip][code][quad][thread]
  const Word* transition_scores;     // indexed [strip][slot][transition][thread]
  const ThreadGroupDescriptor* descriptors;
  const Byte* residues;
  BoundaryCells* boundary_cells;  // one per residue of each group, if strip_count > 1
  Word* relative_scores;
  Index strip_count;
  Word impossible_score;
};
