#pragma once

#include <cstddef>

#include "generator/engines/baseline/graphblas/graphblas.hpp"
#include "generator/ir/weighted_model.hpp"

namespace vitgen::graphblas {

/// Returns the specialization level to use. Throws Error, with the estimated size, if the matrices
/// of `options.level` would exceed `memory_limit_bytes`.
int choose_level(const WeightedModel& model, const GraphblasOptions& options,
                 std::size_t memory_limit_bytes);

}  // namespace vitgen::graphblas
