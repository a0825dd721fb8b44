// Defines VITGEN_OPS, the IsaOps for vectors of VITGEN_VECTOR_BYTES.

namespace vitgen::kernel {
namespace {

// clang-format off
namespace fixed32 {
#define VITGEN_FLOAT64 0
#include "runtime/cpu/simd/precision_variant.inc"
#undef VITGEN_FLOAT64
}  // namespace fixed32

namespace float64 {
#define VITGEN_FLOAT64 1
#include "runtime/cpu/simd/precision_variant.inc"
#undef VITGEN_FLOAT64
}  // namespace float64
// clang-format on

}  // namespace
}  // namespace vitgen::kernel

const vitgen::IsaOps vitgen::VITGEN_OPS{kernel::fixed32::lanes::kOps, kernel::fixed32::rows::kOps,
                                        kernel::float64::lanes::kOps, kernel::float64::rows::kOps};
