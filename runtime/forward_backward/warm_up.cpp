#include "runtime/forward_backward/warm_up.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/forward_backward/scaled_row.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kMinSampleCount = 4;
constexpr std::size_t kMinWarmUpLength = 16;
constexpr std::size_t kMaxWarmUpLength = 1 << 15;
/// Limits the work of a failed measurement to a quarter of a sequential pass.
constexpr std::size_t kMinWindowToWarmUpRatio = 16;

}  // namespace

Chunk create_chunk(const Window& window, std::size_t first_step, std::size_t last_step) {
  return {
      .observations = window.observations.get_subsequence(first_step, last_step - first_step + 1),
      .location = {window.location.sequence_index, window.location.first_step + first_step}};
}

std::size_t measure_warm_up_length(const ChunkRunner& runner, const Window& window, Pass pass,
                                   std::size_t block_length, std::size_t state_count) {
  const std::size_t window_length = window.observations.length;
  const std::size_t max_length = std::min({window_length / kMinWindowToWarmUpRatio,
                                           runner.get_max_chunk_length(pass), kMaxWarmUpLength});
  const std::size_t min_length = std::max(block_length, kMinWarmUpLength);
  if (max_length < min_length) return 0;

  const std::size_t sample_count = std::max(runner.get_lane_count(), kMinSampleCount);
  const std::size_t sample_spacing = (window_length - 1 - (2 * max_length)) / sample_count;
  const std::vector<double> uniform_row(state_count, 1.0 / static_cast<double>(state_count));
  // Both directions forget at the same rate, because they multiply the same matrices.
  const auto predict_rows = [&](std::size_t length) {
    std::vector<double> rows(sample_count * state_count);
    std::vector<Chunk> chunks(sample_count);
    std::vector<Chunk*> pointers;
    for (std::size_t sample = 0; sample < sample_count; ++sample) {
      const std::size_t step = window_length - 1 - (sample * sample_spacing);
      chunks[sample] = create_chunk(window, step - length, step);
      chunks[sample].forward = {uniform_row.data(), &rows[sample * state_count]};
      pointers.push_back(&chunks[sample]);
    }
    runner.run_chunks(std::move(pointers), Pass::forward, block_length);
    return rows;
  };

  // A stretch of missing data may never converge, so half of the samples are enough in the end.
  std::size_t partial_length = 0;
  std::vector<double> rows = predict_rows(min_length);
  for (std::size_t length = min_length; length <= max_length; length *= 2) {
    const std::vector<double> previous_rows = std::exchange(rows, predict_rows(2 * length));
    std::size_t equal_count = 0;
    for (std::size_t offset = 0; offset < rows.size(); offset += state_count)
      equal_count += are_rows_equal(&rows[offset], &previous_rows[offset], state_count) ? 1 : 0;
    // The margin is for the boundaries that converge more slowly than any sample.
    if (equal_count == sample_count) return round_up(length + (length / 2), block_length);
    if (partial_length == 0 && 2 * equal_count >= sample_count) partial_length = 2 * length;
  }
  return partial_length;
}

}  // namespace vitgen
