// The model-independent SIMD operations that surround a call of a sum-product kernel.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/support/aligned_memory.hpp"
#include "vitgen/contract.hpp"

namespace vitgen {

inline constexpr std::size_t kMaxFloat64LaneCount = 8;

/// One value for each sequence of a group. The rows kernel uses only the first.
struct alignas(kAlignment) LaneValues : std::array<double, kMaxFloat64LaneCount> {};

/// What the normalization of rows has removed from them.
struct RowScales {
  /// The product of the rows' sums, as mantissa * 2^exponent.
  LaneValues mantissa;
  LaneValues exponent;
  LaneValues min_sum;
  /// A bound on the absolute error of each element that is due to underflow.
  LaneValues error;
};

/// The costs, in bits, that were subtracted from the emissions of the latest step and of all
/// earlier steps.
struct EmissionShifts {
  LaneValues latest;
  LaneValues earlier;
};

/// The operations for one kernel kind and instruction set. A row has `vector_count` aligned
/// vectors.
struct RowOps {
  KernelFunction run_generic_kernel;
  /// Writes the rows of `table` that `step_count` codes of each sequence select. Rows of `table`
  /// have an even length of `table_stride`, and `out` must have one vector of padding.
  void (*gather_emissions)(const double* table, std::size_t table_stride,
                           const std::byte* const* observations, std::size_t step_bytes,
                           std::size_t step_count, std::size_t vector_count, double* out);
  /// Replaces each cost c by 2^(shift - c), where shift is the step's minimum cost plus
  /// `cost_offset`. `padding` is a row that is 0 at each state and infinite elsewhere.
  void (*convert_costs)(double* rows, std::size_t step_count, std::size_t vector_count,
                        const double* padding, double cost_offset, EmissionShifts& shifts);
  void (*multiply_rows)(const double* a, const double* b, std::size_t vector_count, double* out);
  /// Adds `floor` to `sums` where the row `floor_mask` is 1 and not 0, and scales the result to a
  /// sum of 1. `max_excess` bounds what that adds to the error.
  void (*normalize_row)(const double* sums, const double* floor_mask, std::size_t vector_count,
                        double floor, double max_excess, double* out, RowScales& scales);
  /// Sets `gamma`, which may equal `beta`, to scales * alpha * beta. `scales` is 1 or 0 on entry,
  /// and is divided by `likelihoods`, the sum of alpha * beta at the first step.
  void (*compute_gamma)(const double* alpha, std::size_t alpha_stride, const double* beta,
                        std::size_t step_count, std::size_t vector_count, double* gamma,
                        LaneValues& scales, LaneValues& likelihoods);
  /// Write `step_count` rows of `gamma` in state order, or their argmax, to each lane's output.
  void (*store_posteriors)(const double* gamma, std::size_t step_count, std::size_t vector_count,
                           std::span<const std::uint32_t> state_positions, double* const* outputs);
  void (*store_paths)(const double* gamma, std::size_t step_count, std::size_t vector_count,
                      std::span<const std::uint32_t> state_positions, State* const* outputs);
};

const RowOps& get_row_ops(Isa isa, KernelKind kind);

}  // namespace vitgen
