#include "runtime/viterbi/stream_impl.hpp"

#include <algorithm>

#include "runtime/core/observations.hpp"
#include "runtime/parallel_scan/chunk_scheduler.hpp"
#include "runtime/support/assert.hpp"
#include "runtime/support/parallel.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kDefaultWindowLength = 1 << 22;
constexpr double kMemoryBoundCycleThreshold = 0.4;
constexpr std::size_t kMinTaskLength = 1 << 12;
/// Limits the estimated cycles per window, and so the interval between cancellation checks.
constexpr double kMaxWindowCycles = 4e9;
constexpr std::size_t kWideningBlockSize = 1 << 15;
constexpr std::size_t kMinSuffixLength = 256;
constexpr std::size_t kMaxSuffixLength = 1 << 14;
/// A window with no merge point in its suffix needs a deferred traceback, so the suffix length is
/// this multiple of the longest merge distance observed.
constexpr std::size_t kSuffixSafetyFactor = 4;

/// A kernel with few cycles per step is memory-bound, so its window is halved to fit in the cache.
std::size_t compute_stream_window_length(const Decoder::Impl& decoder) {
  const std::size_t max_length = compute_max_window_length(decoder);
  const RunnerCharacteristics characteristics =
      decoder.runner->get_characteristics(decoder.get_preferred_precision());
  if (characteristics.throughput_cycles >= kMemoryBoundCycleThreshold) return max_length;
  return std::min(max_length, std::max(kDefaultWindowLength / 2,
                                       characteristics.concurrent_task_count * kMinTaskLength));
}

}  // namespace

std::size_t compute_max_window_length(const Decoder::Impl& decoder) {
  const RunnerCharacteristics characteristics =
      decoder.runner->get_characteristics(decoder.get_preferred_precision());
  const std::size_t memory_limited_length =
      decoder.options.memory / 16 /
      (decoder.graph.get_step_bytes() + (characteristics.supports_byte_paths ? 1 : sizeof(State)));
  const auto time_limited_length = static_cast<std::size_t>(
      kMaxWindowCycles / std::max(characteristics.throughput_cycles, 1e-3));
  // float64 rows are twice as large, and the maximum path length falls with the square of that.
  return std::max<std::size_t>(
      1,
      std::min(
          {std::max(kDefaultWindowLength, characteristics.concurrent_task_count * kMinTaskLength),
           memory_limited_length, time_limited_length, characteristics.max_path_length / 4}));
}

Stream::Impl::Impl(std::shared_ptr<const Decoder::Impl> decoder, StreamOptions options,
                   StreamInitialState initial_state)
    : decoder_(std::move(decoder)),
      runner_(*decoder_->runner),
      graph_(decoder_->graph),
      options_(std::move(options)),
      initial_state_(std::move(initial_state)),
      window_length_(compute_stream_window_length(*decoder_)),
      max_suffix_length_(std::clamp<std::size_t>(
          decoder_->options.memory / 32 /
              (graph_.state_count * sizeof(double) + graph_.get_step_bytes()),
          1, std::min(kMaxSuffixLength, window_length_))),
      row_(initial_state_.row),
      survivor_window_(graph_),
      pending_segments_(runner_, decoder_->options.memory / 16),
      prefix_path_(runner_.get_characteristics(decoder_->get_preferred_precision())) {
  VITGEN_ASSERT(row_.empty() || row_.size() == graph_.state_count);
  survivor_window_.reset_window(row_);
}

void Stream::Impl::push_block(Sequence block) {
  if (is_finished_)
    throw Error("this stream has finished; create a new stream for the next sequence");
  for (std::size_t first_step = 0; first_step < block.length; first_step += window_length_) {
    check_cancellation(decoder_->options);
    const Sequence window_input =
        block.get_subsequence(first_step, std::min(window_length_, block.length - first_step));
    conversion_buffer_.reserve(get_conversion_buffer_size(graph_, window_input));
    const std::byte* const observations =
        convert_observations(*decoder_, window_input, conversion_buffer_.data(),
                             {initial_state_.sequence_index, length_});
    if (!first_impossible_step_) process_window(observations, window_input.length);
    length_ += window_input.length;
  }
}

void Stream::Impl::process_window(const std::byte* observations, std::size_t step_count) {
  const std::size_t merge_length =
      options_.path ? std::clamp(expected_merge_length_, step_count / 2048, step_count / 512) : 0;
  const std::size_t requested_length = std::max(merge_length, kMinSuffixLength);
  const std::size_t suffix_length = std::min(requested_length, max_suffix_length_);
  Row next_row = step_count <= std::min(4 * suffix_length, max_suffix_length_)
                     ? run_short_window(observations, step_count)
                     : run_long_window(observations, step_count, suffix_length);
  const double min_cost =
      normalize_row(next_row, graph_, Precision::float64, static_cast<double>(offset_));
  if (min_cost == kInfinity) {
    first_impossible_step_ =
        length_ +
        find_first_impossible_step(runner_, {.observations = observations,
                                             .length = step_count,
                                             .initial_row = row_.empty() ? nullptr : row_.data()});
  } else {
    offset_ += min_cost;
  }
  row_ = std::move(next_row);
}

Row Stream::Impl::run_float64(const std::byte* observations, std::size_t step_count,
                              const Row& row) const {
  Row next_row(graph_.state_count);
  Task task{.observations = observations,
            .length = step_count,
            .initial_row = row.empty() ? nullptr : row.data(),
            .final_row = next_row.data()};
  run_single_task(runner_, task, Precision::float64);
  return next_row;
}

Row Stream::Impl::run_short_window(const std::byte* observations, std::size_t step_count) {
  if (!options_.path) return run_float64(observations, step_count, row_);
  if (survivor_window_.get_length() + step_count > max_suffix_length_) {
    pending_segments_.add_segment(survivor_window_.get_initial_row(),
                                  survivor_window_.get_observations(), Precision::float64);
    survivor_window_.reset_window(row_);
  }
  Row next_row = survivor_window_.append_steps(runner_, observations, step_count, row_);
  if (const auto merge_point = survivor_window_.find_merge_point())
    commit_path(*merge_point, nullptr);
  return next_row;
}

Row Stream::Impl::run_long_window(const std::byte* observations, std::size_t step_count,
                                  std::size_t suffix_length) {
  VITGEN_ASSERT(suffix_length < step_count);
  Task task{.observations = observations, .length = step_count - suffix_length};
  // If survivor paths do not merge, the best state is a reasonable prediction of the final state,
  // and speculating on it is cheap for a model with byte paths.
  if (options_.path && (has_merged_ || prefix_path_.has_byte_elements())) {
    task.path = get_path_buffer(step_count);
    if (has_merged_) task.final_state = predict_final_state(task, suffix_length);
  }
  std::optional<WindowPrefix> prefix;
  if (decoder_->get_preferred_precision() == Precision::fixed32 &&
      remaining_float64_windows_ == 0) {
    prefix = run_prefix(task, suffix_length, Precision::fixed32);
    remaining_float64_windows_ = prefix ? 0 : backoff_window_count_;
    backoff_window_count_ = prefix ? 1 : 2 * backoff_window_count_;
  } else if (remaining_float64_windows_ > 0) {
    --remaining_float64_windows_;
  }
  if (!prefix) prefix = run_prefix(task, suffix_length, Precision::float64);
  if (prefix->cost == kInfinity) return prefix->final_row;
  offset_ += prefix->cost;

  const std::byte* const suffix_observations = observations + task.length * graph_.get_step_bytes();
  if (!options_.path) return run_float64(suffix_observations, suffix_length, prefix->final_row);
  pending_segments_.add_segment(survivor_window_.get_initial_row(),
                                survivor_window_.get_observations(), Precision::float64);
  survivor_window_.reset_window(prefix->final_row);
  Row next_row =
      survivor_window_.append_steps(runner_, suffix_observations, suffix_length, prefix->final_row);
  const auto merge_point = survivor_window_.find_merge_point();
  has_merged_ = merge_point.has_value();
  expected_merge_length_ =
      std::max(expected_merge_length_,
               kSuffixSafetyFactor *
                   (merge_point ? suffix_length - merge_point->step_count : suffix_length));
  if (merge_point) {
    commit_path(*merge_point, &*prefix);
  } else {
    defer_traceback(*prefix);
  }
  return next_row;
}

PathPointer Stream::Impl::get_path_buffer(std::size_t step_count) {
  if (initial_state_.path != nullptr) return initial_state_.path + length_;
  // Reserve a full window, as growing the buffer later would fault in all its pages again.
  if (8 * step_count > window_length_) prefix_path_.reserve(window_length_);
  return prefix_path_.allocate_path(step_count);
}

/// Returns nullopt if saturation may affect a fixed32 result, or it may exceed the error bound.
std::optional<Stream::Impl::WindowPrefix> Stream::Impl::run_prefix(Task task,
                                                                   std::size_t suffix_length,
                                                                   Precision precision) {
  const bool is_quantized = precision == Precision::fixed32;
  const Row initial_row = is_quantized ? quantize_row(row_, graph_) : row_;
  WindowPrefix prefix{task, precision, Row(graph_.state_count)};
  prefix.task.initial_row = initial_row.empty() ? nullptr : initial_row.data();
  prefix.task.final_row = prefix.final_row.data();
  prefix.precision = run_chunked_task(runner_, prefix.task, precision);
  prefix.cost =
      normalize_row(prefix.final_row, graph_, prefix.precision, static_cast<double>(offset_));
  if (prefix.precision == Precision::float64) {
    quantized_weight_count_ += is_quantized ? 1 : 0;
    return prefix;
  }

  const auto length = static_cast<double>(task.length);
  const double weight_count = quantized_weight_count_ + 2 * length + 1;
  prefix.cost -= graph_.emission_bias * length;
  if (prefix.cost == kInfinity ||
      !meets_error_bound(static_cast<double>(offset_) + prefix.cost, weight_count, graph_,
                         initial_state_.absolute_tolerance)) {
    return std::nullopt;
  }
  // Each saturated cost's true value lies between its lower bound and infinity. The recurrence is
  // monotonic, so if both extremes give the same row after the suffix, the true row does too.
  const Row lower_bound_row = prefix.final_row;
  std::replace_if(
      prefix.final_row.begin(), prefix.final_row.end(),
      [this](double cost) { return is_saturated(cost, graph_.scale); }, kInfinity);
  const std::byte* const suffix_observations =
      task.observations + task.length * graph_.get_step_bytes();
  if (lower_bound_row != prefix.final_row &&
      run_float64(suffix_observations, suffix_length, lower_bound_row) !=
          run_float64(suffix_observations, suffix_length, prefix.final_row)) {
    return std::nullopt;
  }
  quantized_weight_count_ = weight_count;
  return prefix;
}

/// Predicts the state at the last step of `prefix` from the best path through the steps within
/// `suffix_length` of that boundary.
State Stream::Impl::predict_final_state(const Task& prefix, std::size_t suffix_length) const {
  const std::size_t overlap_length = std::min(suffix_length, prefix.length);
  const Row zero_row(graph_.state_count, 0);
  std::vector<State> path(overlap_length + suffix_length);
  Task task{.observations =
                prefix.observations + (prefix.length - overlap_length) * graph_.get_step_bytes(),
            .length = path.size(),
            .initial_row = zero_row.data(),
            .path = path.data()};
  run_single_task(runner_, task, Precision::float64);
  return task.cost == kInfinity ? 0 : path[overlap_length - 1];
}

void Stream::Impl::defer_traceback(const WindowPrefix& prefix) {
  const Task& task = prefix.task;
  pending_segments_.add_segment(row_, {task.observations, task.length * graph_.get_step_bytes()},
                                prefix.precision);
  if (task.path != nullptr && (initial_state_.path != nullptr || prefix_path_.has_byte_elements()))
    pending_segments_.store_speculative_path(task);
}

/// Emits the path up to `merge_point`: of the pending segments, of `prefix` if it is not null, and
/// of the survivor window.
void Stream::Impl::commit_path(const SurvivorWindow::MergePoint& merge_point,
                               const WindowPrefix* prefix) {
  const PendingSegments::Sink sink = [this](PathPointer path, std::size_t length) {
    emit_path(path, length);
  };
  std::vector<State> suffix_path;
  const State boundary_state = survivor_window_.extract_path(merge_point, suffix_path);
  if (prefix != nullptr && prefix->task.path != nullptr &&
      prefix->task.final_state == boundary_state &&
      !is_saturated_or_infinite(prefix->task.cost, graph_, prefix->precision)) {
    pending_segments_.trace_segments(prefix->task.initial_state, sink);
    emit_path(prefix->task.path, prefix->task.length);
  } else {
    if (prefix != nullptr) defer_traceback(*prefix);
    pending_segments_.trace_segments(boundary_state, sink);
  }
  emit_path(suffix_path);
}

void Stream::Impl::emit_path(PathPointer path, std::size_t length) {
  const std::uint8_t* const bytes = path.get_bytes();
  if (bytes == nullptr) {
    emit_path({path.get_states(), length});
  } else if (!options_.sink) {
    committed_path_.insert(committed_path_.end(), bytes, bytes + length);
  } else if (options_.byte_sink) {
    options_.byte_sink({bytes, length});
  } else {
    std::vector<State> segment;
    for (std::size_t first_step = 0; first_step < length; first_step += segment.size()) {
      segment.assign(bytes + first_step, bytes + std::min(first_step + kWideningBlockSize, length));
      emit_path(segment);
    }
  }
}

void Stream::Impl::emit_path(std::span<const State> segment) {
  if (segment.empty()) return;
  if (options_.sink) {
    options_.sink(segment);
  } else {
    committed_path_.insert(committed_path_.end(), segment.begin(), segment.end());
  }
}

Result Stream::Impl::finish_sequence(State final_state) {
  if (std::exchange(is_finished_, true)) throw Error("this stream has already finished");
  if (length_ == 0) return {};
  if (first_impossible_step_) return {-kInfinity, kNoState, first_impossible_step_};
  const bool is_unconstrained = final_state == kNoState;
  if (is_unconstrained) final_state = find_best_final_state(row_, graph_);
  if (final_state == kNoState || row_[final_state] == kInfinity)
    return {-kInfinity, kNoState, length_};
  if (options_.path) commit_path({survivor_window_.get_length(), final_state}, nullptr);
  return {to_log_prob(static_cast<double>(offset_ + row_[final_state] +
                                          (is_unconstrained ? graph_.end_cost[final_state] : 0))),
          final_state,
          {}};
}

std::vector<double> Stream::Impl::get_costs() const {
  std::vector<double> result = row_;
  for (double& cost : result) cost = static_cast<double>(offset_ + cost);
  result.resize(graph_.state_count, kInfinity);
  return result;
}

}  // namespace vitgen
