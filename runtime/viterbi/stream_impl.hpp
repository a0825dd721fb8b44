#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/core/decoder_impl.hpp"
#include "runtime/support/aligned_memory.hpp"
#include "runtime/viterbi/pending_segments.hpp"
#include "runtime/viterbi/survivor_window.hpp"

namespace vitgen {

/// Returns the maximum number of steps of one sequence that run as one window.
std::size_t compute_max_window_length(const Decoder::Impl& decoder);

/// The initial conditions of a stream.
struct StreamInitialState {
  /// The normalized row before the first step; empty at the start of a sequence.
  Row row{};
  /// The part of the error bound's absolute term that this stream may use, in bits.
  double absolute_tolerance = kAbsoluteTolerance;
  /// The index of the sequence in its batch, for error messages.
  std::optional<std::size_t> sequence_index{};
  /// An optional caller-owned buffer for the whole path. Segments computed there need no copy.
  State* path = nullptr;
};

/// Implements Stream. Each window is a long prefix, run in chunks and if possible in fixed32, and a
/// short suffix, run in float64. The suffix verifies that no saturated cost of the prefix affects
/// the result, and locates the merge point of the survivor paths. Between windows `row_` therefore
/// has no saturated cost, and the path is committed up to the latest merge point.
class Stream::Impl {
 public:
  Impl(std::shared_ptr<const Decoder::Impl> decoder, StreamOptions options,
       StreamInitialState initial_state = {});

  void push_block(Sequence block);
  /// Ends the sequence in `final_state`, or in the best state if that is kNoState.
  Result finish_sequence(State final_state = kNoState);
  /// Returns the states committed since the previous call; empty if there is a sink.
  std::vector<State> take_path() { return std::exchange(committed_path_, {}); }

  [[nodiscard]] std::vector<double> get_costs() const;
  [[nodiscard]] std::size_t get_window_length() const { return window_length_; }

 private:
  /// The result of running a window's prefix.
  struct WindowPrefix {
    Task task;
    Precision precision;
    /// `final_row` is normalized, with saturated costs replaced by infinity. `cost` is the offset
    /// that normalization subtracted.
    Row final_row;
    double cost = 0;
  };

  void process_window(const std::byte* observations, std::size_t step_count);
  /// These two return the row after the window, relative to `offset_`.
  Row run_short_window(const std::byte* observations, std::size_t step_count);
  Row run_long_window(const std::byte* observations, std::size_t step_count,
                      std::size_t suffix_length);
  std::optional<WindowPrefix> run_prefix(Task task, std::size_t suffix_length, Precision precision);
  [[nodiscard]] Row run_float64(const std::byte* observations, std::size_t step_count,
                                const Row& row) const;
  PathPointer get_path_buffer(std::size_t step_count);
  [[nodiscard]] State predict_final_state(const Task& prefix, std::size_t suffix_length) const;
  void defer_traceback(const WindowPrefix& prefix);
  void commit_path(const SurvivorWindow::MergePoint& merge_point, const WindowPrefix* prefix);
  void emit_path(PathPointer path, std::size_t length);
  void emit_path(std::span<const State> segment);

  std::shared_ptr<const Decoder::Impl> decoder_;
  const Runner& runner_;
  const Graph& graph_;
  StreamOptions options_;
  StreamInitialState initial_state_;
  std::size_t window_length_;
  std::size_t max_suffix_length_;

  /// The current cost of state j is `offset_ + row_[j]`.
  Row row_;
  long double offset_ = 0;
  std::uint64_t length_ = 0;
  std::optional<std::uint64_t> first_impossible_step_;
  bool is_finished_ = false;
  /// The number of weights on a path so far that fixed32 has quantized.
  double quantized_weight_count_ = 0;
  /// Exponential backoff: the windows left to run in float64 before fixed32 is retried, and the
  /// number to run after its next failure.
  std::size_t remaining_float64_windows_ = 0;
  std::size_t backoff_window_count_ = 1;
  /// Whether the survivor paths merged in the previous long window.
  bool has_merged_ = true;
  /// A suffix length within which the survivor paths very likely merge.
  std::size_t expected_merge_length_ = 0;

  SurvivorWindow survivor_window_;
  PendingSegments pending_segments_;
  AlignedBuffer<std::byte> conversion_buffer_;
  PathBuffer prefix_path_;
  std::vector<State> committed_path_;
};

}  // namespace vitgen
