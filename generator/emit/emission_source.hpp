// Emits the emission kernels of a model with an emission distribution.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "vitgen/distribution.hpp"
#include "vitgen/isa.hpp"

namespace vitgen {

/// The expression for Distribution::kernels that the result of `emit_emission_kernels` defines.
inline constexpr std::string_view kEmissionKernelsExpression = "emissions::list_kernels()";

/// Returns formatted source that defines the kernel for each of `isas`, or an empty string if
/// `distribution` is empty.
std::string emit_emission_kernels(const Distribution& distribution, std::span<const Isa> isas);

}  // namespace vitgen
