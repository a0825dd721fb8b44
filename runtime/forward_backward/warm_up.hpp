// Most models forget their initial row. The row at a chunk boundary can then be predicted by a
// warm-up: a short run towards the boundary from a uniform row.
#pragma once

#include <cstddef>

#include "runtime/forward_backward/chunk_runner.hpp"

namespace vitgen {

/// Returns the chunk for the steps [first_step, last_step] of `window`, without rows or outputs.
Chunk create_chunk(const Window& window, std::size_t first_step, std::size_t last_step);

/// Measures, at a sample of the steps of `window`, how many steps of warm-up make a prediction
/// exact. Returns a multiple of `block_length`, or 0 if too many steps are needed.
std::size_t measure_warm_up_length(const ChunkRunner& runner, const Window& window, Pass pass,
                                   std::size_t block_length, std::size_t state_count);

}  // namespace vitgen
