#pragma once

#include <memory>

#include "generator/engines/engine.hpp"
#include "generator/ir/weighted_model.hpp"
#include "runtime/cpu/kernel_source.hpp"

namespace vitgen {

/// Provides the kernels of the engines `generic`, `generated` and `auto`, planned on first use.
/// Throws Error immediately if the tables of `options.level` exceed the size limit.
std::shared_ptr<const KernelSource> create_planned_kernel_source(
    WeightedModel model, const std::optional<Fingerprint>& cache_key, const EngineOptions& options);

/// Like create_planned_kernel_source, but the sum-product kernels depend only on the edges of
/// `model`. A ForwardBackward can bind them to any Graph with the same `edge_offsets` and
/// `edge_source`, without planning or compiling again.
std::shared_ptr<const KernelSource> create_rebindable_kernel_source(WeightedModel model,
                                                                    const EngineOptions& options);

}  // namespace vitgen
