// All chunks first run from predicted boundary rows. A chunk whose prediction differs from its
// neighbor's output is then repeated from that output. If the model does not forget its initial
// row, nothing is predicted, and the same fix-up computes the boundary rows in order.
#include "runtime/forward_backward/chunked_run.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <utility>

#include "runtime/forward_backward/warm_up.hpp"

namespace vitgen {
namespace {

/// Work is divided into at least this many groups, but into no chunks below kMinChunkLength.
constexpr std::size_t kMinGroupCount = 8;
constexpr std::size_t kMinChunkLength = 512;
/// The minimum and the preferred ratio of a chunk's length to that of its warm-up.
constexpr std::size_t kMinWarmUpRatio = 4;
constexpr std::size_t kPreferredWarmUpRatio = 24;
/// A longer chunk would not amortize more overhead, or its stored rows would leave the L2 cache.
constexpr std::size_t kPreferredChunkLength = 1 << 14;
constexpr std::size_t kPreferredWorkspaceBytes = 384 << 10;
/// Later rounds of the fix-up repeat only each window's first mismatch, which bounds the work.
constexpr int kSpeculativeRoundCount = 2;

/// The state of a chunk in one direction.
struct DirectionState {
  /// The buffer of the input row, if that comes from a neighboring chunk.
  double* boundary_row = nullptr;
  /// Whether the output row was computed from the current input row.
  bool is_current = false;
};

struct TrackedChunk : Chunk {
  std::array<DirectionState, 2> states{};
  bool needs_posteriors = true;
  bool is_rejected = false;

  Rows& get_rows(Pass direction) { return direction == Pass::forward ? forward : backward; }
  DirectionState& get_state(Pass direction) { return states[direction == Pass::forward ? 0 : 1]; }
};

struct ChunkedWindow {
  Window* window;
  std::span<TrackedChunk> chunks;
  /// The cost that the scaled input rows omit.
  double input_cost = 0;
  /// The number of chunks, in the direction of the fix-up, whose outputs are final.
  std::size_t verified_count = 0;

  [[nodiscard]] TrackedChunk& get_chunk(Pass direction, std::size_t index) const {
    return chunks[direction == Pass::forward ? index : chunks.size() - 1 - index];
  }
  [[nodiscard]] bool is_rejected() const { return chunks.front().is_rejected; }
  void reject_chunks() const {
    for (TrackedChunk& chunk : chunks) chunk.is_rejected = true;
  }
};

class ChunkedRun {
 public:
  ChunkedRun(const ChunkedRunContext& context, std::span<Window* const> windows)
      : context_(context), runner_(context.runner), state_count_(context.start.values.size()) {
    if (context.pass != Pass::backward) directions_.push_back(Pass::forward);
    if (context.pass != Pass::forward) directions_.push_back(Pass::backward);
    choose_chunk_length(windows);
    std::size_t chunk_count = 0;
    for (const Window* window : windows) chunk_count += count_chunks(*window);
    // Windows point into `chunks_`, so it must never be reallocated.
    chunks_.reserve(chunk_count);
    windows_.reserve(windows.size());
    for (Window* window : windows) add_window(*window);
  }

  void run_windows(std::vector<Window*>& rejected_windows) {
    const bool has_all_inputs = warm_up_length_ != 0 || chunks_.size() == windows_.size();
    if (warm_up_length_ != 0) {
      for (const Pass direction : directions_) predict_boundaries(direction);
    }
    std::vector<Chunk*> all_chunks;
    all_chunks.reserve(chunks_.size());
    for (TrackedChunk& chunk : chunks_) {
      all_chunks.push_back(&chunk);
      for (DirectionState& state : chunk.states) state.is_current = has_all_inputs;
    }
    if (context_.pass == Pass::posteriors) {
      run_posteriors(std::move(all_chunks), has_all_inputs);
    } else {
      if (has_all_inputs)
        runner_.run_chunks(std::move(all_chunks), context_.pass, context_.block_length);
      fix_up_boundaries(context_.pass);
    }
    for (const ChunkedWindow& window : windows_) {
      if (window.is_rejected()) {
        rejected_windows.push_back(window.window);
      } else {
        store_results(window);
      }
    }
  }

 private:
  void choose_chunk_length(std::span<Window* const> windows) {
    std::size_t total_length = 0;
    const Window* longest = windows.front();
    for (const Window* window : windows) {
      total_length += window->observations.length;
      if (window->observations.length > longest->observations.length) longest = window;
    }
    const std::size_t max_length = runner_.get_max_chunk_length(context_.pass);
    const std::size_t balanced_length =
        std::max(total_length / runner_.get_lane_count() / kMinGroupCount, kMinChunkLength);
    max_unsplit_length_ = std::min(max_length, balanced_length);
    if (longest->observations.length > max_unsplit_length_)
      warm_up_length_ = measure_warm_up_length(runner_, *longest, context_.pass,
                                               context_.block_length, state_count_);
    if (warm_up_length_ == 0) {
      max_unsplit_length_ = chunk_length_ = max_length;
      return;
    }
    const std::size_t preferred_length = std::max(
        kPreferredWarmUpRatio * warm_up_length_,
        std::min(kPreferredChunkLength,
                 kPreferredWorkspaceBytes / runner_.get_workspace_step_bytes(context_.pass)));
    // If warm-ups are long, two groups of chunks are faster than more.
    const std::size_t amortizing_length = std::min(
        kPreferredWarmUpRatio * warm_up_length_, (total_length / runner_.get_lane_count() / 2) + 1);
    chunk_length_ = std::min(
        max_length,
        std::max({std::min(balanced_length, preferred_length), amortizing_length,
                  kMinWarmUpRatio * warm_up_length_, total_length / context_.max_chunk_count}));
    max_unsplit_length_ = std::max(max_unsplit_length_, chunk_length_);
  }

  [[nodiscard]] std::size_t count_blocks(const Window& window) const {
    return round_up(window.observations.length - 1, context_.block_length) / context_.block_length;
  }

  [[nodiscard]] std::size_t count_chunks(const Window& window) const {
    if (window.observations.length <= max_unsplit_length_) return 1;
    const std::size_t count = round_up(window.observations.length, chunk_length_) / chunk_length_;
    return std::min(warm_up_length_ == 0 ? count : round_up(count, runner_.get_lane_count()),
                    count_blocks(window));
  }

  double* allocate_row() { return rows_.emplace_back(state_count_).data(); }

  /// Returns the scaled form of a window's input `row`, or `*default_row` if that is null.
  const ScaledRow& scale_input(const ExtendedRow* row, const ScaledRow* default_row) {
    return row == nullptr ? *default_row : input_rows_.emplace_back(*row);
  }

  void add_window(Window& window) {
    const std::size_t count = count_chunks(window);
    const std::size_t last_step = window.observations.length - 1;
    // Boundaries are multiples of the block length, so that a warm-up has the same blocks as the
    // chunk that it predicts, and adds the same floors.
    const auto get_boundary = [&](std::size_t index) {
      return index == 0       ? 0
             : index == count ? last_step
                              : count_blocks(window) * index / count * context_.block_length;
    };
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t first_step = get_boundary(index);
      TrackedChunk& chunk = chunks_.emplace_back(
          TrackedChunk{create_chunk(window, first_step, get_boundary(index + 1))});
      if (window.posteriors != nullptr)
        chunk.posteriors = window.posteriors + (first_step * state_count_);
      if (window.path != nullptr) chunk.path = window.path + first_step;
    }
    ChunkedWindow& added =
        windows_.emplace_back(ChunkedWindow{&window, std::span(chunks_).last(count)});
    for (const Pass direction : directions_) {
      for (std::size_t index = 1; index < count; ++index) {
        added.get_chunk(direction, index - 1).get_rows(direction).output = allocate_row();
        TrackedChunk& chunk = added.get_chunk(direction, index);
        chunk.get_rows(direction).input = chunk.get_state(direction).boundary_row = allocate_row();
      }
    }
    connect_window(added);
  }

  /// Sets the rows at the two ends of `added`.
  void connect_window(ChunkedWindow& added) {
    const Window& window = *added.window;
    Chunk& first = added.chunks.front();
    Chunk& last = added.chunks.back();
    if (context_.pass != Pass::forward || window.ends_sequence())
      last.backward.input = scale_input(window.backward_input, &context_.end).values.data();
    if (context_.pass == Pass::backward) {
      first.backward.output = allocate_row();
      return;
    }
    const ScaledRow& input = scale_input(window.forward_input, &context_.start);
    first.forward.input = input.values.data();
    first.starts_sequence = window.forward_input == nullptr;
    last.ends_sequence = window.ends_sequence();
    added.input_cost = input.cost + (last.ends_sequence ? context_.end.cost : 0);
    if (!last.ends_sequence) last.forward.output = allocate_row();
  }

  void predict_boundaries(Pass direction) {
    const std::vector<double> uniform_row(state_count_, 1.0 / static_cast<double>(state_count_));
    std::deque<Chunk> warm_ups;
    std::vector<Chunk*> pointers;
    for (const ChunkedWindow& chunked : windows_) {
      const Window& window = *chunked.window;
      for (std::size_t index = 1; index < chunked.chunks.size(); ++index) {
        // The steps from the boundary to the start of the window, or to its end.
        const std::size_t step =
            chunked.chunks[index].location.first_step - window.location.first_step;
        const std::size_t available_count =
            direction == Pass::forward ? step : window.observations.length - 1 - step;
        const std::size_t count = std::min(warm_up_length_, available_count);
        Chunk& warm_up = warm_ups.emplace_back(direction == Pass::forward
                                                   ? create_chunk(window, step - count, step)
                                                   : create_chunk(window, step, step + count));
        TrackedChunk& target = chunked.chunks[direction == Pass::forward ? index : index - 1];
        (direction == Pass::forward ? warm_up.forward : warm_up.backward) = Chunk::Rows{
            count == available_count ? chunked.get_chunk(direction, 0).get_rows(direction).input
                                     : uniform_row.data(),
            target.get_state(direction).boundary_row};
        pointers.push_back(&warm_up);
      }
    }
    runner_.run_chunks(std::move(pointers), direction, context_.block_length);
  }

  /// Replaces the input of chunk `index` by the output of the preceding one, unless they are equal.
  void update_input(const ChunkedWindow& window, Pass direction, std::size_t index) const {
    TrackedChunk& chunk = window.get_chunk(direction, index);
    DirectionState& state = chunk.get_state(direction);
    const double* const row = window.get_chunk(direction, index - 1).get_rows(direction).output;
    if (are_rows_equal(row, state.boundary_row, state_count_)) return;
    std::copy_n(row, state_count_, state.boundary_row);
    state.is_current = false;
    chunk.needs_posteriors = true;
  }

  /// Advances `window.verified_count`, and appends the chunks that must run to `stale_chunks`.
  void find_stale_chunks(ChunkedWindow& window, Pass direction, bool is_speculative,
                         std::vector<Chunk*>& stale_chunks) const {
    const bool is_single_pass = context_.pass != Pass::posteriors;
    // With both passes, a chunk's output matters here only as the next one's input.
    const std::size_t required_count = window.chunks.size() - (is_single_pass ? 0 : 1);
    bool is_previous_current = true;
    for (std::size_t index = window.verified_count;
         index < window.chunks.size() && !window.is_rejected(); ++index) {
      TrackedChunk& chunk = window.get_chunk(direction, index);
      if (index > 0 && is_previous_current) update_input(window, direction, index);
      is_previous_current = chunk.get_state(direction).is_current;
      if (!is_previous_current && index < required_count) {
        stale_chunks.push_back(&chunk);
        if (!is_speculative) return;
      } else if (index == window.verified_count) {
        ++window.verified_count;
        if (is_single_pass && !chunk.is_accurate) window.reject_chunks();
      }
    }
  }

  void fix_up_boundaries(Pass direction) {
    std::vector<ChunkedWindow*> open_windows;
    for (ChunkedWindow& window : windows_) {
      window.verified_count = 0;
      open_windows.push_back(&window);
    }
    for (int round = 0;; ++round) {
      std::vector<Chunk*> stale_chunks;
      for (ChunkedWindow* window : open_windows)
        find_stale_chunks(*window, direction,
                          warm_up_length_ != 0 && round < kSpeculativeRoundCount, stale_chunks);
      if (stale_chunks.empty()) return;
      std::erase_if(open_windows, [](const ChunkedWindow* window) {
        return window->is_rejected() || window->verified_count == window->chunks.size();
      });
      for (Chunk* chunk : stale_chunks)
        static_cast<TrackedChunk*>(chunk)->get_state(direction).is_current = true;
      runner_.run_chunks(std::move(stale_chunks), direction, context_.block_length);
    }
  }

  /// Runs each work item that has a chunk with `needs_posteriors`, without its rejected chunks.
  void run_pending_work_items(ChunkSchedule& schedule) {
    std::vector<std::size_t> items;
    for (std::size_t item = 0; item < schedule.get_work_item_count(); ++item) {
      const ChunkSchedule::Group& last_group =
          schedule.groups[schedule.work_item_bounds[item + 1] - 1];
      bool is_pending = false;
      for (std::size_t index = schedule.groups[schedule.work_item_bounds[item]].first_chunk;
           index < last_group.first_chunk + last_group.chunk_count; ++index) {
        auto* const chunk = static_cast<TrackedChunk*>(schedule.chunks[index]);
        if (chunk == nullptr) continue;
        is_pending =
            std::exchange(chunk->needs_posteriors, false) || chunk->is_rejected || is_pending;
        if (chunk->is_rejected) schedule.chunks[index] = nullptr;
      }
      if (is_pending) items.push_back(item);
    }
    runner_.run_work_items(schedule, items, context_.reducer, accumulators_);
  }

  /// Returns whether it rejected any window.
  bool reject_inaccurate_windows() {
    // A boundary row from a single pass has floors from blocks that Z was not computed for.
    const auto is_accurate = [](const Chunk& chunk) {
      return chunk.min_likelihood * chunk.min_row_sum >= kMinScaledLikelihood;
    };
    bool has_rejected = false;
    for (const ChunkedWindow& window : windows_) {
      if (window.is_rejected() || std::ranges::all_of(window.chunks, is_accurate)) continue;
      window.reject_chunks();
      has_rejected = true;
    }
    return has_rejected;
  }

  void run_posteriors(std::vector<Chunk*> chunks, bool has_all_inputs) {
    ChunkSchedule schedule =
        runner_.create_schedule(std::move(chunks), Pass::posteriors, context_.block_length);
    accumulators_.resize(schedule.get_work_item_count());
    if (has_all_inputs) run_pending_work_items(schedule);
    if (chunks_.size() > windows_.size()) {
      for (const Pass direction : directions_) fix_up_boundaries(direction);
      run_pending_work_items(schedule);
    }
    // An accumulator that has seen a rejected chunk must be recomputed without it.
    while (reject_inaccurate_windows() && context_.reducer != nullptr)
      run_pending_work_items(schedule);
    for (const auto& accumulator : accumulators_) {
      if (accumulator) context_.reducer->merge_accumulator(*accumulator);
    }
  }

  void store_results(const ChunkedWindow& chunked) const {
    Window& window = *chunked.window;
    window.cost = chunked.input_cost;
    for (const Chunk& chunk : chunked.chunks) window.cost += chunk.cost;
    const bool is_backward = context_.pass == Pass::backward;
    ExtendedRow* const output = is_backward ? window.backward_output : window.forward_output;
    if (output == nullptr) return;
    const double* const row =
        is_backward ? chunked.chunks.front().backward.output : chunked.chunks.back().forward.output;
    output->resize(state_count_);
    std::transform(row, row + state_count_, output->begin(), ExtendedFloat::convert_double);
  }

  const ChunkedRunContext& context_;
  const ChunkRunner& runner_;
  std::size_t state_count_;
  std::vector<Pass> directions_;
  /// 0 if boundary rows are not predicted.
  std::size_t warm_up_length_ = 0;
  std::size_t max_unsplit_length_ = 0;
  std::size_t chunk_length_ = 0;
  std::vector<TrackedChunk> chunks_;
  std::vector<ChunkedWindow> windows_;
  std::vector<std::vector<double>> rows_;
  std::vector<ScaledRow> input_rows_;
  std::vector<std::unique_ptr<PosteriorAccumulator>> accumulators_;
};

}  // namespace

void run_chunked_windows(const ChunkedRunContext& context, std::span<Window* const> windows,
                         std::vector<Window*>& rejected_windows) {
  if (!windows.empty()) ChunkedRun(context, windows).run_windows(rejected_windows);
}

}  // namespace vitgen
