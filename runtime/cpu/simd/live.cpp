// The generic (unspecialised) live kernel, compiled once for each instruction set.
#include "runtime/cpu/kernel_plans.hpp"
#include "runtime/cpu/simd/ops.hpp"
#include "runtime/cpu/simd/target.hpp"

#define VITGEN_FLOAT64 1

namespace vitgen::kernel {
namespace {

// clang-format off
namespace baseline {
#define VITGEN_VECTOR_BYTES 16
#include "runtime/cpu/simd/live_variant.inc"
}  // namespace baseline

#if defined(__x86_64__)
VITGEN_BEGIN_AVX2
namespace avx2 {
#define VITGEN_VECTOR_BYTES 32
#include "runtime/cpu/simd/live_variant.inc"
}  // namespace avx2
VITGEN_END_TARGET

VITGEN_BEGIN_AVX512
namespace avx512 {
#define VITGEN_VECTOR_BYTES 64
#include "runtime/cpu/simd/live_variant.inc"
}  // namespace avx512
VITGEN_END_TARGET
#endif
// clang-format on

}  // namespace
}  // namespace vitgen::kernel

vitgen::KernelFunction vitgen::get_generic_live_kernel([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::avx512) return kernel::avx512::run_generic_kernel;
  if (isa == Isa::avx2) return kernel::avx2::run_generic_kernel;
#endif
  return kernel::baseline::run_generic_kernel;
}
