#include "runtime/forward_backward/simd_recurrence.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/forward_backward/chunked_run.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kMinBlockLength = 4;
constexpr std::size_t kMaxBlockLength = 64;
/// The estimated bits by which a row may shrink within a block, and by which it does so in a step
/// because of the transitions and, if they are not a table, the emissions.
constexpr double kMaxBlockCost = 512;
constexpr double kTransitionCost = 3;
constexpr double kScoreCost = 12;
/// A block's rows should fit in the L1 cache, but not at the price of frequent normalization.
constexpr std::size_t kMaxBlockBytes = 16 << 10;
constexpr std::size_t kMinCachedBlockLength = 16;
/// A dense emission table above this size must not be much larger than the model's emissions.
constexpr std::size_t kSmallTableCellCount = 4 << 20;
constexpr std::size_t kMaxTableCellsPerEmission = 8;

ScaledRow scale_costs(std::span<const double> costs) {
  ExtendedRow row(costs.size());
  std::ranges::transform(costs, row.begin(), ExtendedFloat::convert_cost);
  return ScaledRow(row);
}

std::size_t choose_block_length(const Graph& graph, const WeightRange& range,
                                const ChunkRunner& runner) {
  const double step_cost =
      kTransitionCost + (graph.code_count == 0 ? kScoreCost : range.max_code_cost);
  const std::size_t row_bytes = graph.state_count * runner.get_lane_count() * sizeof(double);
  const std::size_t length = std::min({static_cast<std::size_t>(kMaxBlockCost / step_cost),
                                       std::max(kMaxBlockBytes / row_bytes, kMinCachedBlockLength),
                                       runner.get_max_chunk_length(Pass::posteriors)});
  return std::bit_floor(std::clamp(length, kMinBlockLength, kMaxBlockLength));
}

/// Throws the Error of the first invalid step of `windows`, if there is one.
void validate_windows(const Decoder::Impl& decoder, std::span<Window* const> windows) {
  constexpr std::size_t kBlockLength = 256;
  std::vector<std::byte> buffer;
  for (const Window* window : windows) {
    const std::size_t length = window->observations.length;
    for (std::size_t step = 0; step < length; step += kBlockLength) {
      const Sequence block =
          window->observations.get_subsequence(step, std::min(kBlockLength, length - step));
      buffer.resize(get_conversion_buffer_size(decoder.graph, block));
      convert_observations(decoder, block, buffer.data(),
                           {window->location.sequence_index, window->location.first_step + step});
    }
  }
}

}  // namespace

std::unique_ptr<const SimdRecurrence> SimdRecurrence::try_create(const Decoder::Impl& decoder,
                                                                 double scalar_step_cycles) {
  const Graph& graph = decoder.graph;
  const std::size_t table_cell_count = std::size_t{graph.code_count} * graph.state_count;
  if (!decoder.kernels ||
      table_cell_count >
          std::max(kSmallTableCellCount, kMaxTableCellsPerEmission * graph.emission_cost.size()))
    return nullptr;
  const WeightRange range(graph);
  if (range.transition_growth > kMaxTransitionGrowth ||
      range.transition_growth < 1 / kMaxTransitionGrowth)
    return nullptr;
  auto recurrence = std::make_unique<const SimdRecurrence>(decoder, range);
  if (recurrence->runner_.get_step_cycles() > scalar_step_cycles) return nullptr;
  return recurrence;
}

SimdRecurrence::SimdRecurrence(const Decoder::Impl& decoder, const WeightRange& range)
    : decoder_(decoder),
      range_(range),
      runner_(decoder, range_),
      start_(scale_costs(decoder.graph.start_cost)),
      end_(scale_costs(decoder.graph.end_cost)),
      block_length_(choose_block_length(decoder.graph, range, runner_)),
      // A chunk has four boundary rows, a warm-up and bookkeeping.
      max_chunk_count_(std::max<std::size_t>(
          decoder.options.memory / 8 /
              ((4 * sizeof(double) * decoder.graph.state_count) + (4 * sizeof(Chunk))),
          1)) {}

std::size_t SimdRecurrence::get_max_window_length(Pass pass) const {
  return max_chunk_count_ * runner_.get_max_chunk_length(pass);
}

bool SimdRecurrence::has_backward_kernels() const {
  const KernelKind kind = runner_.get_lane_count() > 1 ? KernelKind::lanes : KernelKind::rows;
  return decoder_.kernels->get_sum_product_cycles(kind, Recurrence::backward) != kInfinity;
}

/// Computes the results of `pass` by running `kernel_pass`.
void SimdRecurrence::run_attempt(std::vector<Window*>& windows, Pass pass, Pass kernel_pass,
                                 std::size_t block_length, PosteriorReducer* reducer) const {
  const ChunkedRunContext context{runner_,      start_,           end_,   kernel_pass,
                                  block_length, max_chunk_count_, reducer};
  const std::size_t max_length = get_max_window_length(kernel_pass);
  std::vector<Window*> rejected_windows;
  std::vector<Window*> slice;
  std::size_t slice_length = 0;
  for (Window* window : windows) {
    const std::size_t length = window->observations.length;
    // The backward pass can certify a likelihood only from the end of the sequence.
    if (length > max_length || (pass != kernel_pass && !window->ends_sequence())) {
      rejected_windows.push_back(window);
      continue;
    }
    if (slice_length + length > max_length) {
      run_chunked_windows(context, std::exchange(slice, {}), rejected_windows);
      slice_length = 0;
    }
    slice.push_back(window);
    slice_length += length;
  }
  run_chunked_windows(context, slice, rejected_windows);
  windows = std::move(rejected_windows);
}

void SimdRecurrence::run_windows(std::vector<Window*>& windows, Pass pass,
                                 PosteriorReducer* reducer) const {
  if (pass != Pass::forward && !has_backward_kernels()) return;
  try {
    run_attempt(windows, pass, pass, block_length_, reducer);
    if (windows.empty() || pass == Pass::backward || !has_backward_kernels()) return;
    // One pass cannot show that a state that underflowed stays irrelevant, but two can.
    if (pass == Pass::forward) run_attempt(windows, pass, Pass::posteriors, block_length_, nullptr);
    // On very improbable input, a row can underflow as a whole within a long block.
    if (block_length_ > kMinBlockLength)
      run_attempt(windows, pass, Pass::posteriors, kMinBlockLength, reducer);
  } catch (const Error&) {
    // Chunks do not run in step order.
    validate_windows(decoder_, windows);
    throw;
  }
}

}  // namespace vitgen
