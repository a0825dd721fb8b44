#include "runtime/cpu/kernel_plans.hpp"
#include "runtime/cpu/simd/ops.hpp"
#include "runtime/cpu/simd/target.hpp"

#if defined(__x86_64__)
VITGEN_BEGIN_AVX512
#define VITGEN_VECTOR_BYTES 64
#define VITGEN_OPS kAvx512Ops
#include "runtime/cpu/simd/isa_ops.inc"
VITGEN_END_TARGET
#endif
