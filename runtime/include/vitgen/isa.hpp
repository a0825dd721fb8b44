#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace vitgen {

/// The vector instruction sets that kernels are built for.
enum class Isa : std::uint8_t { sse2, avx2, avx512, neon };

std::string_view get_name(Isa isa);

/// Throws an Error that lists the valid names if `name` is not one of them.
Isa parse_isa(std::string_view name);

/// Returns the size of one SIMD vector in bytes.
constexpr int get_vector_bytes(Isa isa) {
  return isa == Isa::avx512 ? 64 : isa == Isa::avx2 ? 32 : 16;
}

/// Returns the instruction sets that this CPU supports, fastest first; never empty. `avx512`
/// requires the F, BW, DQ and VL extensions, and `avx2` requires FMA.
const std::vector<Isa>& get_supported_isas();

/// Throws Error unless this CPU supports `isa`.
void require_supported_isa(Isa isa);

}  // namespace vitgen
