#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/support/assert.hpp"

namespace vitgen {

/// Traceback through consecutive segments of steps whose rows are not all in memory. The caller
/// stores a checkpoint, the row before the segment, from which it can recompute each segment.
///
/// With s[k] the state before segment k, traceback computes s[k] = trace_k(s[k + 1]) from the last
/// segment to the first. A segment may have been traced speculatively from a predicted s[k + 1]
/// while its rows were in memory; it is traced again only if the prediction was wrong.
///
/// `States` is one State, or one for each of several sequences that run in lockstep.
template <class States>
class CheckpointedTraceback {
 public:
  explicit CheckpointedTraceback(std::size_t segment_count = 0) : segments_(segment_count) {}

  void add_segment() { segments_.emplace_back(); }

  /// Records the boundary states of the path that the caller has stored for segment `index`.
  void set_traced_path(std::size_t index, States initial_states, States final_states) {
    VITGEN_ASSERT(index < segments_.size());
    segments_[index] = {std::move(initial_states), std::move(final_states)};
  }

  /// Makes the stored path of the segments [begin_index, end_index) end in `final_states`, and
  /// returns the states before them. `trace_segment(index, final_states)` must store a segment's
  /// path and return the states before it, or nullopt if that path merged with the stored one.
  template <class TraceSegment>
  States trace_segments(std::size_t begin_index, std::size_t end_index, States final_states,
                        TraceSegment trace_segment) {
    VITGEN_ASSERT(begin_index <= end_index && end_index <= segments_.size());
    for (std::size_t index = end_index; index-- > begin_index;) {
      Segment& segment = segments_[index];
      if (segment.final_states != final_states) {
        std::optional<States> initial_states = trace_segment(index, std::as_const(final_states));
        VITGEN_ASSERT(initial_states || segment.final_states);
        if (initial_states) segment.initial_states = *std::move(initial_states);
        segment.final_states = std::move(final_states);
      }
      final_states = segment.initial_states;
    }
    return final_states;
  }

 private:
  struct Segment {
    States initial_states{};
    /// nullopt until the segment has been traced.
    std::optional<States> final_states{};
  };

  std::vector<Segment> segments_;
};

}  // namespace vitgen
