#include "runtime/cpu/simd/ops.hpp"

#include <type_traits>

namespace vitgen {
namespace {

const IsaOps& get_isa_ops([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::avx512) return kAvx512Ops;
  if (isa == Isa::avx2) return kAvx2Ops;
#endif
  return kBaselineOps;
}

}  // namespace

template <class Cost>
const SimdOps<Cost>& get_simd_ops(Isa isa, KernelKind kind) {
  const IsaOps& ops = get_isa_ops(isa);
  if constexpr (std::is_integral_v<Cost>) {
    return kind == KernelKind::lanes ? ops.fixed32_lanes : ops.fixed32_rows;
  } else {
    return kind == KernelKind::lanes ? ops.float64_lanes : ops.float64_rows;
  }
}

template const SimdOps<std::uint32_t>& get_simd_ops(Isa, KernelKind);
template const SimdOps<double>& get_simd_ops(Isa, KernelKind);

}  // namespace vitgen
