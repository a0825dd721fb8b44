// Compiles the file VITGEN_PROFILE_VARIANT, which defines kKernels, once for each instruction set.

namespace baseline {
#define VITGEN_VECTOR_BYTES 16
#include VITGEN_PROFILE_VARIANT
#undef VITGEN_VECTOR_BYTES
}  // namespace baseline

#if defined(__x86_64__)
VITGEN_BEGIN_AVX2
namespace avx2 {
#define VITGEN_VECTOR_BYTES 32
#include VITGEN_PROFILE_VARIANT
#undef VITGEN_VECTOR_BYTES
}  // namespace avx2
VITGEN_END_TARGET

VITGEN_BEGIN_AVX512
namespace avx512 {
#define VITGEN_VECTOR_BYTES 64
#include VITGEN_PROFILE_VARIANT
#undef VITGEN_VECTOR_BYTES
}  // namespace avx512
VITGEN_END_TARGET
#endif

const auto& get_kernel_set([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::avx512) return avx512::kKernels;
  if (isa == Isa::avx2) return avx2::kKernels;
#endif
  return baseline::kKernels;
}
