#include "runtime/forward_backward/row_ops.hpp"

#include <algorithm>
#include <type_traits>

#include "runtime/cpu/kernel_plans.hpp"
#include "runtime/cpu/simd/ops.hpp"
#include "runtime/cpu/simd/target.hpp"
#include "runtime/forward_backward/underflow.hpp"

#define VITGEN_FLOAT64 1

namespace vitgen::kernel {
namespace {

// clang-format off
namespace baseline {
#define VITGEN_VECTOR_BYTES 16
#include "runtime/forward_backward/row_ops.inc"
}  // namespace baseline

#if defined(__x86_64__)
VITGEN_BEGIN_AVX2
namespace avx2 {
#define VITGEN_VECTOR_BYTES 32
#include "runtime/forward_backward/row_ops.inc"
}  // namespace avx2
VITGEN_END_TARGET

VITGEN_BEGIN_AVX512
namespace avx512 {
#define VITGEN_VECTOR_BYTES 64
#include "runtime/forward_backward/row_ops.inc"
}  // namespace avx512
VITGEN_END_TARGET
#endif
// clang-format on

}  // namespace
}  // namespace vitgen::kernel

const vitgen::RowOps& vitgen::get_row_ops([[maybe_unused]] Isa isa, KernelKind kind) {
  const bool is_lanes = kind == KernelKind::lanes;
#if defined(__x86_64__)
  if (isa == Isa::avx512)
    return is_lanes ? kernel::avx512::kOps<true> : kernel::avx512::kOps<false>;
  if (isa == Isa::avx2) return is_lanes ? kernel::avx2::kOps<true> : kernel::avx2::kOps<false>;
#endif
  return is_lanes ? kernel::baseline::kOps<true> : kernel::baseline::kOps<false>;
}
