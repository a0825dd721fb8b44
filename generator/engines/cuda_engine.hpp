// The cuda engine. Both functions throw Error if there is no GPU or vitgen was built without CUDA.
#pragma once

#include <memory>

#include "generator/backends/cuda/kernel_planner.hpp"
#include "generator/engines/engine.hpp"
#include "vitgen/profile_backend.hpp"

namespace vitgen::cuda {

/// Each kernel is specialised and compiled, or read from the cache, on first use.
std::shared_ptr<const Runner> make_engine(const Model& model, const EngineOptions& options,
                                          const KernelLimits& limits = {});

profile::Backend make_profile_engine(const EngineOptions& options);

}  // namespace vitgen::cuda
