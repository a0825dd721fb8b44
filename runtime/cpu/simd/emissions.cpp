// The emission stage and its generic kernel, compiled once for each instruction set.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

#include "runtime/core/density.hpp"
#include "runtime/cpu/emission_stage.hpp"
#include "runtime/cpu/simd/ops.hpp"
#include "runtime/cpu/simd/target.hpp"
#include "runtime/support/aligned_memory.hpp"

#define VITGEN_FLOAT64 1

namespace vitgen::kernel {
namespace {

using FactorialTable = std::array<double, 256>;

/// Returns log2(n!) for each small n.
const FactorialTable& get_factorial_table() {
  static const FactorialTable table = [] {
    FactorialTable values{};
    for (std::size_t n = 0; n < values.size(); ++n)
      values[n] = compute_log_factorial(static_cast<double>(n)) * std::numbers::log2e;
    return values;
  }();
  return table;
}

/// Returns vector-aligned memory that the thread's next call reuses.
void* get_thread_workspace(std::size_t bytes) {
  thread_local AlignedBuffer<std::byte> buffer;
  buffer.reserve(bytes);
  return buffer.data();
}

// clang-format off
namespace baseline {
#define VITGEN_VECTOR_BYTES 16
#if defined(__x86_64__)
constexpr Isa kIsa = Isa::sse2;
#else
constexpr Isa kIsa = Isa::neon;
#endif
#include "runtime/cpu/simd/emission_variant.inc"
}  // namespace baseline

#if defined(__x86_64__)
VITGEN_BEGIN_AVX2
namespace avx2 {
#define VITGEN_VECTOR_BYTES 32
constexpr Isa kIsa = Isa::avx2;
#include "runtime/cpu/simd/emission_variant.inc"
}  // namespace avx2
VITGEN_END_TARGET

VITGEN_BEGIN_AVX512
namespace avx512 {
#define VITGEN_VECTOR_BYTES 64
constexpr Isa kIsa = Isa::avx512;
#include "runtime/cpu/simd/emission_variant.inc"
}  // namespace avx512
VITGEN_END_TARGET
#endif
// clang-format on

}  // namespace
}  // namespace vitgen::kernel

auto vitgen::EmissionStage::select_compute_function([[maybe_unused]] Isa isa) -> ComputeFunction {
#if defined(__x86_64__)
  if (isa == Isa::avx512) return kernel::avx512::compute_block_costs;
  if (isa == Isa::avx2) return kernel::avx2::compute_block_costs;
#endif
  return kernel::baseline::compute_block_costs;
}
