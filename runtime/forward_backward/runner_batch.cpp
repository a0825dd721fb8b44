#include "runtime/forward_backward/runner_batch.hpp"

#include <algorithm>
#include <vector>

#include "runtime/forward_backward/forward_backward.hpp"
#include "runtime/support/aligned_memory.hpp"

namespace vitgen {
namespace {

/// A task is sequential, so a longer sequence is faster in parallel chunks.
constexpr std::size_t kMaxTaskLength = 1 << 20;

}  // namespace

void run_batch_on_runner(const Decoder::Impl& decoder, std::span<const Sequence> batch,
                         const PosteriorOutputs& outputs) {
  const Graph& graph = decoder.graph;
  const bool has_posteriors = !outputs.posteriors.empty();
  const std::size_t task_step_bytes =
      graph.get_step_bytes() + (has_posteriors ? graph.state_count * sizeof(double) : 0);
  const std::size_t max_length =
      std::min(kMaxTaskLength, decoder.options.memory / 16 / task_step_bytes);
  const auto run_on_cpu = [&](std::size_t index) {
    get_forward_backward(decoder).run_batch(
        batch.subspan(index, 1),
        {outputs.results.subspan(index, 1),
         has_posteriors ? outputs.posteriors.subspan(index, 1) : outputs.posteriors});
  };
  const auto get_buffer_size = [&](std::size_t index) {
    return round_up(get_conversion_buffer_size(graph, batch[index]), sizeof(double));
  };

  AlignedBuffer<std::byte> conversion_buffer;
  for (std::size_t next_index = 0; next_index < batch.size();) {
    std::vector<std::size_t> indices;
    std::size_t slice_bytes = 0;
    for (; next_index < batch.size() && slice_bytes <= decoder.options.memory / 4; ++next_index) {
      if (batch[next_index].length == 0 || batch[next_index].length > max_length) {
        run_on_cpu(next_index);
      } else {
        indices.push_back(next_index);
        slice_bytes += sizeof(SumProductTask) + get_buffer_size(next_index);
      }
    }
    conversion_buffer.reserve(slice_bytes);
    std::byte* buffer = conversion_buffer.data();
    std::vector<SumProductTask> tasks;
    for (const std::size_t index : indices) {
      const InputLocation location{batch.size() > 1 ? std::optional(index) : std::nullopt, 0};
      tasks.push_back({convert_observations(decoder, batch[index], buffer, location),
                       batch[index].length, has_posteriors ? outputs.posteriors[index] : nullptr});
      buffer += get_buffer_size(index);
    }
    if (!tasks.empty()) decoder.runner->run_sum_product_tasks(tasks);
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      outputs.results[indices[i]] = {.log_prob = tasks[i].log_likelihood};
      // The CPU finds the step at which the sequence becomes impossible.
      if (tasks[i].log_likelihood == -kInfinity) run_on_cpu(indices[i]);
    }
  }
}

}  // namespace vitgen
