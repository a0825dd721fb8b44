// The SimdOps of the lanes and rows kernels, for one instruction set and precision.

// clang-format off
#include "templates/simd/vector.hpp"
#include "templates/simd/prelude.hpp"
#include "templates/semiring/min_plus.hpp"
#include "templates/cpu/lanes.hpp"
#include "templates/cpu/rows.hpp"
#include "runtime/cpu/simd/argmin.inc"
#include "runtime/cpu/simd/transpose.inc"
// clang-format on

static_assert(sizeof(LanesJob) == sizeof(KernelJob) && sizeof(RowsJob) == sizeof(KernelJob));
static_assert(VITGEN_FLOAT64 || kSaturationCost == kFixed32SaturationCost);

inline Costs* get_vectors(Cost* row) { return reinterpret_cast<Costs*>(row); }
inline const Costs* get_vectors(const Cost* row) { return reinterpret_cast<const Costs*>(row); }

template <class StepCodes>
std::uint32_t fold_codes(void* memory, std::uint32_t first_step, std::uint32_t step_count,
                         std::uint32_t fold_length, std::uint32_t code_count) {
  auto* const codes = static_cast<StepCodes*>(memory);
  std::uint32_t folded_count = first_step;
  std::uint32_t step = first_step;
  for (; step + fold_length <= step_count; step += fold_length) {
    StepCodes code = codes[step];
    for (std::uint32_t i = 1; i < fold_length; ++i) code = code * code_count + codes[step + i];
    codes[folded_count++] = code + code_count;
  }
  while (step < step_count) codes[folded_count++] = codes[step++];
  return folded_count;
}

/// If `kReducesAcrossLanes`, `row` belongs to one sequence and has one minimum. Otherwise each lane
/// is a separate sequence with its own minimum.
template <bool kReducesAcrossLanes>
void renormalize_row(const Cost* row, std::uint32_t vector_count, Cost* out,
                     [[maybe_unused]] double* offsets) {
  const Costs* const source = get_vectors(row);
  Costs minimum{};
#if !VITGEN_FLOAT64
  minimum = saturate_costs(source[0]);
  std::uint32_t vector_index = 1;
  for (; vector_index + 1 < vector_count; vector_index += 2)
    minimum = min(minimum, min(source[vector_index], source[vector_index + 1]));
  if (vector_index < vector_count) minimum = min(minimum, source[vector_index]);
  minimum = (kReducesAcrossLanes ? reduce_min(minimum) : minimum) & ~1U;
  for (Index lane = 0; lane < (kReducesAcrossLanes ? 1 : kLaneCount); ++lane) {
    offsets[lane] += static_cast<int>(minimum[lane]);
  }
#endif
  for (std::uint32_t i = 0; i < vector_count; ++i)
    get_vectors(out)[i] = saturate_costs(source[i]) - minimum;
}

// clang-format off
namespace lanes {
#include "runtime/cpu/simd/lanes_ops.inc"
}  // namespace lanes

namespace rows {
#include "runtime/cpu/simd/rows_ops.inc"
}  // namespace rows
// clang-format on
