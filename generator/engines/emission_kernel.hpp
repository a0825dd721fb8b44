#pragma once

#include "generator/engines/engine.hpp"
#include "generator/specialize/compile.hpp"

namespace vitgen {

/// Compiles the emission kernel with the parameters of `distribution` if the engine is `generated`.
/// Otherwise, and if `distribution` is empty, the result's function is null.
CompiledKernel compile_emission_kernel(const Distribution& distribution, Isa isa,
                                       const EngineOptions& options);

}  // namespace vitgen
