#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runtime/core/checkpointed_traceback.hpp"
#include "runtime/core/cost_row.hpp"
#include "runtime/support/spill_buffer.hpp"
#include "runtime/viterbi/path_buffer.hpp"

namespace vitgen {

/// The segments of a stream that await traceback, each stored as its observations and its initial
/// row (a checkpoint). Data beyond `memory_limit` bytes spills to a temporary file.
class PendingSegments {
 public:
  using Sink = std::function<void(PathPointer path, std::size_t length)>;

  PendingSegments(const Runner& runner, std::size_t memory_limit)
      : runner_(runner), memory_limit_(memory_limit), spill_buffer_(memory_limit) {}

  /// `initial_row` is empty at the start of a sequence, and otherwise has no saturated cost.
  void add_segment(const Row& initial_row, std::span<const std::byte> observations,
                   Precision precision);

  /// Stores `task.path` as the speculative path of the newest segment, which is then rerun only if
  /// the true path ends in another state. A byte path is copied; a State path must remain valid.
  void store_speculative_path(const Task& task);

  /// Traces the segments backwards from `final_state`, passes their paths to `sink` in forward
  /// order, and removes them.
  void trace_segments(State final_state, const Sink& sink);

 private:
  struct Segment {
    /// The offset in `spill_buffer_` of the initial row, which is followed by the observations and
    /// then by any speculative byte path.
    std::uint64_t offset;
    std::size_t row_size;
    std::size_t length;
    Precision precision;
    bool has_speculative_path = false;
    /// Null if the speculative path is in `spill_buffer_`.
    State* speculative_path = nullptr;
  };

  [[nodiscard]] std::size_t get_input_bytes(const Segment& segment) const;
  /// Writes the path of `segment` to `path` and returns the state before the segment.
  [[nodiscard]] State trace_segment(const Segment& segment, State final_state,
                                    PathPointer path) const;

  const Runner& runner_;
  std::size_t memory_limit_;
  SpillBuffer spill_buffer_;
  std::vector<Segment> segments_;
  CheckpointedTraceback<State> traceback_;
};

}  // namespace vitgen
