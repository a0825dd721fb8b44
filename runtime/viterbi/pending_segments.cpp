#include "runtime/viterbi/pending_segments.hpp"

#include <optional>

#include "runtime/parallel_scan/chunk_scheduler.hpp"
#include "runtime/support/assert.hpp"

namespace vitgen {

void PendingSegments::add_segment(const Row& initial_row, std::span<const std::byte> observations,
                                  Precision precision) {
  if (observations.empty()) return;
  VITGEN_ASSERT(initial_row.empty() || initial_row.size() == runner_.get_graph().state_count);
  traceback_.add_segment();
  segments_.push_back({spill_buffer_.size(), initial_row.size(),
                       observations.size() / runner_.get_graph().get_step_bytes(), precision});
  spill_buffer_.append(std::as_bytes(std::span(initial_row)));
  spill_buffer_.append(observations);
}

void PendingSegments::store_speculative_path(const Task& task) {
  VITGEN_ASSERT(!segments_.empty() && segments_.back().length == task.length);
  Segment& segment = segments_.back();
  if (is_saturated_or_infinite(task.cost, runner_.get_graph(), segment.precision)) return;
  traceback_.set_traced_path(segments_.size() - 1, task.initial_state, task.final_state);
  segment.has_speculative_path = true;
  segment.speculative_path = task.path.get_states();
  if (segment.speculative_path == nullptr)
    spill_buffer_.append(std::as_bytes(std::span(task.path.get_bytes(), task.length)));
}

std::size_t PendingSegments::get_input_bytes(const Segment& segment) const {
  return segment.row_size * sizeof(double) + segment.length * runner_.get_graph().get_step_bytes();
}

State PendingSegments::trace_segment(const Segment& segment, State final_state,
                                     PathPointer path) const {
  const Graph& graph = runner_.get_graph();
  const std::size_t bytes = get_input_bytes(segment);
  std::vector<double> segment_data(bytes / sizeof(double) + 1);
  spill_buffer_.read_at(segment.offset,
                        std::as_writable_bytes(std::span(segment_data)).first(bytes));
  const auto run_segment = [&](Precision precision) {
    const std::span<const double> checkpoint(segment_data.data(), segment.row_size);
    const Row initial_row = precision == Precision::fixed32
                                ? quantize_row(checkpoint, graph)
                                : Row(checkpoint.begin(), checkpoint.end());
    Task task{
        .observations = reinterpret_cast<const std::byte*>(segment_data.data() + segment.row_size),
        .length = segment.length,
        .initial_row = initial_row.empty() ? nullptr : initial_row.data(),
        .path = path,
        .final_state = final_state};
    const Precision used_precision = run_chunked_task(runner_, task, precision);
    return is_saturated_or_infinite(task.cost, graph, used_precision)
               ? std::nullopt
               : std::optional(task.initial_state);
  };
  std::optional<State> initial_state = run_segment(segment.precision);
  if (!initial_state) initial_state = run_segment(Precision::float64);
  return initial_state.value();
}

void PendingSegments::trace_segments(State final_state, const Sink& sink) {
  if (segments_.empty()) return;
  // Traceback visits the segments in reverse, so every path but the first segment's is buffered.
  SpillBuffer deferred_paths(memory_limit_);
  PathBuffer path_buffer(runner_.get_characteristics(segments_.front().precision));
  traceback_.trace_segments(0, segments_.size(), final_state, [&](std::size_t index, State state) {
    Segment& segment = segments_[index];
    segment.has_speculative_path = false;
    const State initial_state =
        trace_segment(segment, state, path_buffer.allocate_path(segment.length));
    if (index > 0) deferred_paths.append(path_buffer.get_bytes());
    return initial_state;
  });
  std::uint64_t offset = deferred_paths.size();
  for (const Segment& segment : segments_) {
    if (segment.has_speculative_path && segment.speculative_path != nullptr) {
      sink(segment.speculative_path, segment.length);
      continue;
    }
    const PathPointer path = path_buffer.allocate_path(segment.length);
    if (segment.has_speculative_path) {
      spill_buffer_.read_at(segment.offset + get_input_bytes(segment), path_buffer.get_bytes());
    } else if (&segment != segments_.data()) {
      deferred_paths.read_at(offset -= path_buffer.get_bytes().size(), path_buffer.get_bytes());
    }
    sink(path, segment.length);
  }
  segments_.clear();
  traceback_ = CheckpointedTraceback<State>();
  spill_buffer_.clear();
}

}  // namespace vitgen
