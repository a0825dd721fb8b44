#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/forward_backward/chunk_runner.hpp"
#include "runtime/forward_backward/scaled_row.hpp"

namespace vitgen {

struct ChunkedRunContext {
  const ChunkRunner& runner;
  const ScaledRow& start;
  const ScaledRow& end;
  Pass pass;
  std::size_t block_length;
  /// The chunk count whose boundary rows fit in the memory budget.
  std::size_t max_chunk_count;
  /// May be null.
  PosteriorReducer* reducer;
};

/// Runs `windows`, dividing the long ones into parallel chunks. Appends to `rejected_windows` those
/// whose results may be affected by underflow; their rows and `context.reducer` are unaffected.
void run_chunked_windows(const ChunkedRunContext& context, std::span<Window* const> windows,
                         std::vector<Window*>& rejected_windows);

}  // namespace vitgen
