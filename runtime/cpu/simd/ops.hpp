// The model-independent SIMD operations that surround a kernel call, and the generic kernels. The
// same source is compiled once for each instruction set and precision.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>

#include "runtime/cpu/traceback_tables.hpp"
#include "runtime/support/prefetch.hpp"
#include "vitgen/contract.hpp"
#include "vitgen/path_pointer.hpp"

namespace vitgen {

/// The maximum step count of one call of a kernel or of `trace_paths`.
inline constexpr std::uint32_t kMaxKernelSteps = 64;
inline constexpr std::uint32_t kMaxLaneCount = 16;
/// `load_codes` reads each lane's observations in blocks of this many bytes.
inline constexpr std::size_t kCodeLoadBytes = 16;

/// Converts a natural-log likelihood to a cost in bits.
inline constexpr double kBitsPerScore = -std::numbers::log2e;

/// The layout of LanesJob and RowsJob, with untyped pointers in place of vector pointers.
struct KernelJob {
  void* previous_row;
  void* rows;
  void* scratch;
  const void* codes;
  const void* external_emissions;
  std::uint32_t step_count;
  std::uint32_t row_index_mask;
  std::uint32_t starts_sequence;
  int direction = 1;
  const double* weights = nullptr;
  void* sums = nullptr;
  std::int64_t sum_stride = 0;
};

/// The output paths of the leading lanes. All have the same element size.
using Paths = std::span<const PathPointer>;

/// The operations for one kernel kind, instruction set and precision. A per-sequence array has one
/// element per lane for the lanes kernel, and a single element for the rows kernel.
template <class Cost>
struct SimdOps {
  KernelFunction run_generic_kernel;
  /// Loads `step_count` codes of `step_bytes` each, from byte `offset` of each sequence.
  void (*load_codes)(const std::byte* const* observations, std::size_t offset,
                     std::uint32_t step_count, std::size_t step_bytes, void* codes);
  /// From `first_step` on, replaces each group of `fold_length` codes by its n-gram code in PT.
  /// Returns the new number of codes.
  std::uint32_t (*fold_codes)(void* codes, std::uint32_t first_step, std::uint32_t step_count,
                              std::uint32_t fold_length, std::uint32_t code_count);
  /// Lanes kernel only. For each step, writes `state_count` vectors from the rows of `table` that
  /// the lanes' codes select. Rows are `stride` costs apart, which must be a multiple of 4, and
  /// `out` must have 4 vectors of padding.
  void (*gather_emission_rows)(const Cost* table, std::size_t stride, const void* codes,
                               std::uint32_t step_count, std::uint32_t state_count, Cost* out);
  /// Float64 lanes kernel only. Converts `step_count` steps of `state_count` scores to costs,
  /// starting at byte `offset` of each sequence.
  void (*convert_scores)(const std::byte* const* observations, std::size_t offset,
                         std::uint32_t step_count, std::uint32_t state_count, Cost* out);
  /// Copies `row` to `out`. In fixed point it also saturates the costs, subtracts their minimum
  /// (rounded down to an even value) and adds that amount to `offsets`.
  void (*renormalize_row)(const Cost* row, std::uint32_t vector_count, Cost* out, double* offsets);
  /// For each sequence, finds the state that minimises cost + weight (the lowest index on ties),
  /// and that sum, saturated.
  void (*find_best_state)(const RowMap<Cost>& map, const Cost* row, const Cost* weights,
                          State* states, Cost* costs);
  /// Traces back `step_count` steps from `states` and writes each path. `rows` starts with the row
  /// before the first of these steps. On return, `states` holds the paths' states in that row.
  void (*trace_paths)(const TracebackTables<Cost>& traceback_tables, const Cost* rows,
                      std::uint32_t step_count, State* states, Paths paths);
};

template <class Cost>
const SimdOps<Cost>& get_simd_ops(Isa isa, KernelKind kind);

KernelFunction get_generic_live_kernel(Isa isa);

/// All operations of one instruction set. Each instruction set's source file defines one instance.
struct IsaOps {
  SimdOps<std::uint32_t> fixed32_lanes;
  SimdOps<std::uint32_t> fixed32_rows;
  SimdOps<double> float64_lanes;
  SimdOps<double> float64_rows;
};

extern const IsaOps kBaselineOps;
#if defined(__x86_64__)
extern const IsaOps kAvx2Ops;
extern const IsaOps kAvx512Ops;
#endif

}  // namespace vitgen
