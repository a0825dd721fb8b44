// The SIMD operations for the baseline instruction set: SSE2 or NEON.
#include "runtime/cpu/kernel_plans.hpp"
#include "runtime/cpu/simd/ops.hpp"

#define VITGEN_VECTOR_BYTES 16
#define VITGEN_OPS kBaselineOps
#include "runtime/cpu/simd/isa_ops.inc"
