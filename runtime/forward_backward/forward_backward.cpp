#include "runtime/forward_backward/forward_backward.hpp"

#include <algorithm>
#include <numbers>
#include <utility>
#include <vector>

#include "runtime/forward_backward/scalar_recurrence.hpp"
#include "runtime/forward_backward/simd_recurrence.hpp"
#include "runtime/forward_backward/work_items.hpp"
#include "runtime/support/aligned_memory.hpp"
#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

/// A batch runs in slices of at most this many sequences, so that their bookkeeping stays in the
/// cache.
constexpr std::size_t kMaxSliceWindowCount = 1 << 11;
/// The estimated bookkeeping cycles of a window, which matter up to kMaxShortLength steps.
constexpr double kWindowCycles = 500;
constexpr std::size_t kMaxShortLength = 512;
/// The size of the blocks that a PosteriorSink receives, if the memory budget allows.
constexpr std::size_t kMaxSinkBlockBytes = 32 << 20;
/// The cycles of Pass::posteriors relative to Pass::forward, in scalar code.
constexpr double kScalarPosteriorSlowdown = 3;

Pass select_pass(const PosteriorOutputs& outputs, const PosteriorReducer* reducer) {
  const bool needs_posteriors =
      !outputs.posteriors.empty() || !outputs.paths.empty() || reducer != nullptr;
  return needs_posteriors ? Pass::posteriors : Pass::forward;
}

/// Returns the steps [first_step, last_step] of `window`, with the rows of the whole window.
Window get_part(const Window& window, std::size_t first_step, std::size_t last_step,
                std::size_t state_count) {
  Window part = window;
  part.observations = window.observations.get_subsequence(first_step, last_step - first_step + 1);
  part.location.first_step += first_step;
  if (part.posteriors != nullptr) part.posteriors += first_step * state_count;
  if (part.path != nullptr) part.path += first_step;
  return part;
}

/// Returns the first steps of the fewest equal parts of at most `max_length` steps, but of no more
/// than `max_part_count` parts, and then the last step.
std::vector<std::size_t> compute_part_bounds(std::size_t length, std::size_t max_length,
                                             std::size_t max_part_count) {
  VITGEN_ASSERT(max_length >= 2 && length > 0);
  const std::size_t transition_count = length - 1;
  const std::size_t part_count = std::clamp<std::size_t>(
      (transition_count + max_length - 2) / (max_length - 1), 1, max_part_count);
  std::vector<std::size_t> bounds(part_count + 1);
  for (std::size_t part = 0; part <= part_count; ++part)
    bounds[part] =
        (transition_count / part_count * part) + std::min(part, transition_count % part_count);
  return bounds;
}

}  // namespace

ForwardBackward::ForwardBackward(const Decoder::Impl& decoder)
    : decoder_(decoder),
      scalar_step_cycles_(estimate_scalar_step_cycles(decoder.graph)),
      simd_recurrence_(SimdRecurrence::try_create(decoder, scalar_step_cycles_)) {}

ForwardBackward::~ForwardBackward() = default;

std::size_t ForwardBackward::get_max_window_length(Pass pass) const {
  return simd_recurrence_ ? simd_recurrence_->get_max_window_length(pass) : std::size_t{1} << 40;
}

std::size_t ForwardBackward::get_max_source_length() const {
  return std::max<std::size_t>(decoder_.options.memory / 4 / decoder_.graph.get_step_bytes(), 2);
}

void ForwardBackward::run_scalar_windows(std::span<Window* const> windows, Pass pass,
                                         PosteriorReducer* reducer) const {
  if (windows.empty()) return;
  std::call_once(scalar_model_flag_,
                 [&] { scalar_model_ = std::make_unique<ScalarModel>(decoder_.graph); });
  const std::size_t stored_step_bytes =
      pass == Pass::posteriors ? decoder_.graph.state_count * sizeof(ExtendedFloat) : 0;
  std::vector<double> cycles;
  std::size_t workspace_bytes = 0;
  for (const Window* window : windows) {
    const std::size_t length = window->observations.length;
    cycles.push_back(static_cast<double>(length) * scalar_step_cycles_ *
                     (pass == Pass::posteriors ? kScalarPosteriorSlowdown : 1));
    workspace_bytes = std::max(workspace_bytes, length * stored_step_bytes);
  }
  const std::vector<std::size_t> bounds = partition_into_work_items(cycles);
  std::vector<std::unique_ptr<PosteriorAccumulator>> accumulators(bounds.size() - 1);
  parallel_for(accumulators.size(),
               limit_workspace_threads(cycles, workspace_bytes, decoder_.options),
               [&](std::size_t item) {
                 if (reducer != nullptr) accumulators[item] = reducer->create_accumulator();
                 ScalarRecurrence recurrence(decoder_, *scalar_model_, accumulators[item].get());
                 for (std::size_t index = bounds[item]; index < bounds[item + 1]; ++index)
                   recurrence.run_window(*windows[index], pass);
                 recurrence.flush_edge_counts();
               });
  for (const auto& accumulator : accumulators) {
    if (accumulator) reducer->merge_accumulator(*accumulator);
  }
}

void ForwardBackward::run_windows(std::span<Window> windows, Pass pass,
                                  PosteriorReducer* reducer) const {
  std::vector<Window*> pending_windows;
  pending_windows.reserve(windows.size());
  for (Window& window : windows) {
    if (const ObservationSource* const source = std::exchange(window.source, nullptr))
      window.observations = (*source)(window.location.first_step, window.observations.length);
    pending_windows.push_back(&window);
  }
  if (simd_recurrence_) simd_recurrence_->run_windows(pending_windows, pass, reducer);

  if (pass == Pass::posteriors) {
    const std::size_t max_length = std::max<std::size_t>(
        get_workspace_budget(decoder_.options) / sizeof(ExtendedFloat) / decoder_.graph.state_count,
        2);
    std::vector<Window*> short_windows;
    for (Window* window : pending_windows) {
      if (window->observations.length <= max_length) {
        short_windows.push_back(window);
        continue;
      }
      run_in_parts(*window, max_length, [&](Window& part) {
        Window* const pointer = &part;
        run_scalar_windows({&pointer, 1}, pass, reducer);
      });
    }
    pending_windows = std::move(short_windows);
  }
  run_scalar_windows(pending_windows, pass, reducer);
}

void ForwardBackward::run_scan(Window& window, Pass pass) const {
  VITGEN_ASSERT(pass != Pass::posteriors);
  const std::vector<std::size_t> bounds = compute_part_bounds(
      window.observations.length,
      std::min(get_max_window_length(pass),
               window.source != nullptr ? get_max_source_length() : ~std::size_t{0}),
      ~std::size_t{0});
  const std::size_t part_count = bounds.size() - 1;
  ExtendedRow row;
  double cost = 0;
  for (std::size_t count = 0; count < part_count; ++count) {
    const std::size_t index = pass == Pass::forward ? count : part_count - 1 - count;
    Window part = get_part(window, bounds[index], bounds[index + 1], decoder_.graph.state_count);
    if (count > 0) (pass == Pass::forward ? part.forward_input : part.backward_input) = &row;
    if (count + 1 < part_count)
      (pass == Pass::forward ? part.forward_output : part.backward_output) = &row;
    run_windows({&part, 1}, pass, nullptr);
    cost += part.cost;
    // The remaining parts of an impossible sequence are still validated.
    if (part.died_at) row.assign(decoder_.graph.state_count, {});
    if (!window.died_at) window.died_at = part.died_at;
  }
  window.cost = cost;
}

void ForwardBackward::run_in_parts(Window& window, std::size_t max_length,
                                   const std::function<void(Window&)>& run_part) const {
  if (window.observations.length <= max_length) return run_part(window);
  // If one checkpoint for each part would exceed the budget, parts are divided recursively.
  const std::size_t state_count = decoder_.graph.state_count;
  const std::size_t max_part_count =
      std::max<std::size_t>(get_workspace_budget(decoder_.options) /
                                (sizeof(ExtendedRow) + (state_count * sizeof(ExtendedFloat))),
                            2);
  const std::vector<std::size_t> bounds =
      compute_part_bounds(window.observations.length, max_length, max_part_count);
  const std::size_t part_count = bounds.size() - 1;
  std::vector<ExtendedRow> checkpoints(part_count);
  const auto create_part = [&](std::size_t index) {
    Window part = get_part(window, bounds[index], bounds[index + 1], state_count);
    if (index + 1 < part_count) part.backward_input = &checkpoints[index + 1];
    return part;
  };
  for (std::size_t index = part_count - 1; index > 0; --index) {
    Window part = create_part(index);
    part.backward_output = &checkpoints[index];
    run_scan(part, Pass::backward);
  }
  ExtendedRow row;
  double cost = 0;
  for (std::size_t index = 0; index < part_count && cost != kInfinity; ++index) {
    Window part = create_part(index);
    if (index > 0) part.forward_input = &row;
    if (index + 1 < part_count) part.forward_output = &row;
    run_in_parts(part, max_length, run_part);
    cost += part.cost;
  }
  window.cost = cost;
}

void ForwardBackward::run_long_window(Window& window, Pass pass, PosteriorReducer* reducer) const {
  if (pass == Pass::forward) return run_scan(window, pass);
  run_in_parts(window, get_max_window_length(pass),
               [&](Window& part) { run_windows({&part, 1}, pass, reducer); });
}

void ForwardBackward::run_slice(std::span<const Sequence> batch, std::size_t first_index,
                                std::size_t end_index, const PosteriorOutputs& outputs,
                                PosteriorReducer* reducer) const {
  std::vector<Window> windows;
  windows.reserve(end_index - first_index);
  for (std::size_t index = first_index; index < end_index; ++index) {
    if (batch[index].length == 0) continue;
    windows.push_back(
        {.observations = batch[index],
         .location = {batch.size() > 1 ? std::optional(index) : std::nullopt, 0},
         .posteriors = outputs.posteriors.empty() ? nullptr : outputs.posteriors[index],
         .path = outputs.paths.empty() ? nullptr : outputs.paths[index]});
  }
  const Pass pass = select_pass(outputs, reducer);
  if (windows.size() == 1) {
    run_long_window(windows.front(), pass, reducer);
  } else {
    run_windows(windows, pass, reducer);
  }
  std::ranges::fill(outputs.results.subspan(first_index, end_index - first_index), Result{});
  for (Window& window : windows) {
    const std::size_t length = window.observations.length;
    if (window.cost == kInfinity) {
      if (!window.died_at) run_scan(window, Pass::forward);
      if (window.posteriors != nullptr)
        std::fill_n(window.posteriors, length * decoder_.graph.state_count, 0);
      if (window.path != nullptr) std::fill_n(window.path, length, kNoState);
    }
    Result& result = outputs.results[window.location.sequence_index.value_or(0)];
    result = create_result(window);
    if (window.path != nullptr) result.last_state = window.path[length - 1];
  }
}

void ForwardBackward::run_batch(std::span<const Sequence> batch, const PosteriorOutputs& outputs,
                                PosteriorReducer* reducer) const {
  // A sequence that exceeds `max_slice_length` is alone in its slice.
  const std::size_t max_slice_length = get_max_window_length(select_pass(outputs, reducer));
  std::vector<std::size_t> bounds{0};
  std::size_t slice_length = 0;
  std::size_t max_length = 0;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const std::size_t length = batch[index].length;
    if (index > 0 && (index - bounds.back() == kMaxSliceWindowCount ||
                      slice_length + length > max_slice_length)) {
      bounds.push_back(index);
      slice_length = 0;
    }
    slice_length += length;
    max_length = std::max(max_length, length);
  }
  bounds.push_back(batch.size());

  const std::size_t slice_count = bounds.size() - 1;
  const auto run_indexed_slice = [&](std::size_t slice) {
    run_slice(batch, bounds[slice], bounds[slice + 1], outputs, reducer);
  };
  // The bookkeeping of short sequences takes as long as their steps, so it must be parallel too.
  const bool has_parallel_slices =
      slice_count > 1 && reducer == nullptr &&
      max_length <= std::min(kMaxShortLength, max_slice_length / kMaxSliceWindowCount);
  if (has_parallel_slices) {
    const double cycles = kWindowCycles * static_cast<double>(batch.size());
    parallel_for(slice_count,
                 limit_workspace_threads({&cycles, 1}, get_workspace_budget(decoder_.options),
                                         decoder_.options),
                 run_indexed_slice);
  } else {
    for (std::size_t slice = 0; slice < slice_count; ++slice) run_indexed_slice(slice);
  }
}

Result ForwardBackward::stream_posteriors(Window window, const PosteriorSink& sink) const {
  const Sequence sequence = window.observations;
  if (sequence.length == 0) return {};
  const std::size_t state_count = decoder_.graph.state_count;
  const std::size_t block_bytes = std::min(decoder_.options.memory / 8, kMaxSinkBlockBytes);
  const std::size_t max_length = std::clamp<std::size_t>(
      block_bytes / sizeof(double) / state_count, 2,
      std::min(get_max_window_length(Pass::posteriors), get_max_source_length()));
  AlignedBuffer<double> block;
  block.reserve(std::min(max_length, sequence.length) * state_count);
  run_in_parts(window, max_length, [&](Window& part) {
    part.posteriors = block.data();
    run_windows({&part, 1}, Pass::posteriors, nullptr);
    if (part.cost != kInfinity)
      sink(part.location.first_step, {block.data(), part.get_output_length() * state_count});
  });
  if (window.cost == kInfinity && !window.died_at) run_scan(window, Pass::forward);
  return create_result(window);
}

const ForwardBackward& get_forward_backward(const Decoder::Impl& decoder) {
  if (decoder.graph.start_cost.empty()) {
    throw Error(
        "this decoder was generated for Viterbi only; add forward or posteriors to --algorithms, "
        "or to ALGORITHMS in vitgen_add_decoder");
  }
  std::call_once(decoder.forward_backward_flag,
                 [&] { decoder.forward_backward = std::make_shared<ForwardBackward>(decoder); });
  return *decoder.forward_backward;
}

Result create_result(const Window& window) {
  // Subtracting from 0 avoids -0.
  return {.log_prob = 0 - (window.cost * std::numbers::ln2), .died_at = window.died_at};
}

}  // namespace vitgen
