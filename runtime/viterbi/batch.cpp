#include "runtime/viterbi/batch.hpp"

#include <algorithm>
#include <array>

#include "runtime/core/fixed32_result.hpp"
#include "runtime/core/observations.hpp"
#include "runtime/parallel_scan/chunk_scheduler.hpp"
#include "runtime/support/aligned_memory.hpp"
#include "runtime/support/parallel.hpp"
#include "runtime/viterbi/stream_impl.hpp"

namespace vitgen {
namespace {

/// A single sequence whose observations fit in this many bytes needs no heap allocation.
constexpr std::size_t kStackBufferBytes = 2048;
/// A batch runs in slices, so that the tasks and converted observations stay in the CPU cache.
constexpr std::size_t kSliceTaskCount = 1 << 13;
constexpr std::size_t kSliceBytes = 4 << 20;
/// The approximate size of one work item of the parallel input conversion.
constexpr std::size_t kWorkItemBytes = 128 << 10;

class BatchRun {
 public:
  BatchRun(const std::shared_ptr<const Decoder::Impl>& decoder, std::span<const Sequence> batch,
           const Outputs& outputs)
      : decoder_(decoder),
        runner_(*decoder->runner),
        graph_(decoder->graph),
        batch_(batch),
        outputs_(outputs) {}

  void run_short_sequence() const {
    alignas(double) std::array<std::byte, kStackBufferBytes> stack_buffer;
    Task task = create_task(0);
    task.observations = convert_observations(*decoder_, batch_.front(), stack_buffer.data(), {});
    Precision precision = decoder_->get_preferred_precision();
    run_single_task(runner_, task, precision);
    if (precision == Precision::fixed32 && !try_accept_fixed32_result(task, graph_))
      run_single_task(runner_, task, precision = Precision::float64);
    store_result(task, 0);
  }

  void run_sequences() {
    characteristics_ = runner_.get_characteristics(decoder_->get_preferred_precision());
    const std::size_t max_window_length = compute_max_window_length(*decoder_);
    tasks_.reserve(std::min(batch_.size(), kSliceTaskCount));
    entries_.reserve(tasks_.capacity());
    std::size_t slice_bytes = 0;
    for (std::size_t index = 0; index < batch_.size(); ++index) {
      const std::size_t length = batch_[index].length;
      const std::size_t buffer_size =
          round_up(get_conversion_buffer_size(graph_, batch_[index]), sizeof(double));
      const bool is_slice_full =
          tasks_.size() >= std::max(kSliceTaskCount, 4 * characteristics_.concurrent_task_count) ||
          (slice_bytes > kSliceBytes &&
           tasks_.size() % characteristics_.concurrent_task_count == 0) ||
          slice_bytes + buffer_size > decoder_->options.memory / 8;
      if (is_slice_full || length > max_window_length) run_slice(std::exchange(slice_bytes, 0));
      if (length == 0) {
        store_empty_result(index);
      } else if (length > max_window_length) {
        stream_sequence(index);
      } else {
        tasks_.push_back(create_task(index));
        entries_.push_back({index, slice_bytes});
        slice_bytes += buffer_size;
      }
    }
    run_slice(slice_bytes);
  }

 private:
  struct SliceEntry {
    std::size_t sequence_index;
    /// The offset of the converted observations in `conversion_buffer_`.
    std::size_t buffer_offset;
  };

  [[nodiscard]] double* get_cost_output(std::size_t index) const {
    return outputs_.costs.empty() ? nullptr : &outputs_.costs[index * graph_.state_count];
  }
  [[nodiscard]] std::optional<std::size_t> get_reported_index(std::size_t index) const {
    return batch_.size() > 1 ? std::optional(index) : std::nullopt;
  }
  [[nodiscard]] Task create_task(std::size_t index) const {
    return {.length = batch_[index].length,
            .final_row = get_cost_output(index),
            .path = outputs_.paths.empty() ? nullptr : outputs_.paths[index]};
  }

  void store_result(const Task& task, std::size_t index) const {
    if (task.cost != kInfinity) {
      outputs_.results[index] = {to_log_prob(task.cost), task.final_state, {}};
      return;
    }
    outputs_.results[index] = {-kInfinity, kNoState, find_first_impossible_step(runner_, task)};
    if (task.path != nullptr) std::fill_n(task.path.get_states(), task.length, kNoState);
  }

  void store_empty_result(std::size_t index) const {
    outputs_.results[index] = {};
    if (!outputs_.costs.empty()) std::fill_n(get_cost_output(index), graph_.state_count, kInfinity);
  }

  void stream_sequence(std::size_t index) const {
    const Task task = create_task(index);
    State* output = task.path.get_states();
    Stream::Impl sequence_stream(
        decoder_,
        {.path = task.path != nullptr,
         .sink =
             [&output](std::span<const State> segment) {
               if (segment.data() != output) std::copy(segment.begin(), segment.end(), output);
               output += segment.size();
             }},
        {.sequence_index = get_reported_index(index), .path = task.path.get_states()});
    sequence_stream.push_block(batch_[index]);
    if (task.final_row != nullptr) std::ranges::copy(sequence_stream.get_costs(), task.final_row);
    outputs_.results[index] = sequence_stream.finish_sequence();
    if (task.path != nullptr && outputs_.results[index].died_at)
      std::fill_n(task.path.get_states(), task.length, kNoState);
  }

  void convert_slice(std::size_t slice_bytes) {
    conversion_buffer_.reserve(slice_bytes);
    std::vector<std::size_t> work_item_bounds;
    std::size_t total_bytes = 0;
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      if (total_bytes >= work_item_bounds.size() * kWorkItemBytes) work_item_bounds.push_back(i);
      total_bytes += 256 + tasks_[i].length * graph_.get_step_bytes();
    }
    work_item_bounds.push_back(tasks_.size());
    parallel_for(work_item_bounds.size() - 1,
                 limit_thread_count(static_cast<double>(total_bytes) / 8, decoder_->options),
                 [&](std::size_t work_item_index) {
                   for (std::size_t i = work_item_bounds[work_item_index];
                        i < work_item_bounds[work_item_index + 1]; ++i) {
                     const SliceEntry& entry = entries_[i];
                     tasks_[i].observations =
                         convert_observations(*decoder_, batch_[entry.sequence_index],
                                              conversion_buffer_.data() + entry.buffer_offset,
                                              {get_reported_index(entry.sequence_index), 0});
                   }
                 });
  }

  /// Runs in chunks the tasks whose length would dominate the slice, and moves them to the end of
  /// `tasks_`. Returns the precision that each used, starting with the last task.
  std::vector<Precision> run_long_tasks(Precision precision) {
    const RunnerCharacteristics characteristics = runner_.get_characteristics(precision);
    const std::size_t max_unsplit_length = compute_max_unsplit_length(characteristics, tasks_);
    std::vector<std::size_t> long_task_indices;
    double max_task_cycles = 0;
    for (std::size_t i = tasks_.size(); i-- > 0;) {
      if (tasks_[i].length <= max_unsplit_length) continue;
      long_task_indices.push_back(i);
      max_task_cycles = std::max(max_task_cycles, characteristics.throughput_cycles *
                                                      static_cast<double>(tasks_[i].length));
    }
    if (long_task_indices.empty()) return {};
    // Run the tasks sequentially if one alone can use all threads (and may need all the memory),
    // or on a GPU, where running them concurrently has no benefit.
    const double parallel_cycles =
        max_task_cycles > kMultithreadCycleThreshold || characteristics.chunking_overhead_steps > 0
            ? 0
            : max_task_cycles * static_cast<double>(long_task_indices.size());
    std::vector<std::optional<Precision>> used_precisions(long_task_indices.size());
    parallel_for(long_task_indices.size(), limit_thread_count(parallel_cycles, decoder_->options),
                 [&](std::size_t long_index) {
                   used_precisions[long_index] = try_run_chunked_task(
                       runner_, tasks_[long_task_indices[long_index]], precision);
                 });

    std::vector<Precision> chunked_precisions;
    for (std::size_t long_index = 0; long_index < used_precisions.size(); ++long_index) {
      if (!used_precisions[long_index]) continue;
      chunked_precisions.push_back(*used_precisions[long_index]);
      std::swap(tasks_[long_task_indices[long_index]],
                tasks_[tasks_.size() - chunked_precisions.size()]);
      std::swap(entries_[long_task_indices[long_index]],
                entries_[tasks_.size() - chunked_precisions.size()]);
    }
    return chunked_precisions;
  }

  /// Runs the slice's tasks and stores their results. Tasks whose fixed32 result is rejected remain
  /// in `tasks_`.
  void run_tasks(Precision precision) {
    const std::vector<Precision> chunked_precisions = run_long_tasks(precision);
    const std::size_t unsplit_count = tasks_.size() - chunked_precisions.size();
    runner_.run_tasks(std::span(tasks_).first(unsplit_count), precision);

    std::size_t retry_count = 0;
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      const Precision used_precision =
          i < unsplit_count ? precision : chunked_precisions[tasks_.size() - 1 - i];
      if (used_precision == Precision::float64 || try_accept_fixed32_result(tasks_[i], graph_)) {
        store_result(tasks_[i], entries_[i].sequence_index);
      } else {
        tasks_[retry_count] = tasks_[i];
        entries_[retry_count++] = entries_[i];
      }
    }
    tasks_.resize(retry_count);
    entries_.resize(retry_count);
  }

  void run_slice(std::size_t slice_bytes) {
    if (tasks_.empty()) return;
    convert_slice(slice_bytes);
    run_tasks(decoder_->get_preferred_precision());
    if (!tasks_.empty()) run_tasks(Precision::float64);
  }

  const std::shared_ptr<const Decoder::Impl>& decoder_;
  const Runner& runner_;
  const Graph& graph_;
  std::span<const Sequence> batch_;
  const Outputs& outputs_;
  RunnerCharacteristics characteristics_;
  std::vector<Task> tasks_;
  std::vector<SliceEntry> entries_;
  AlignedBuffer<std::byte> conversion_buffer_;
};

}  // namespace

void run_batch(const std::shared_ptr<const Decoder::Impl>& decoder, std::span<const Sequence> batch,
               const Outputs& outputs) {
  BatchRun batch_run(decoder, batch, outputs);
  // For a very large model, even a short sequence's path may exceed the memory budget.
  constexpr std::uint32_t kMaxFastPathStateCount = 1024;
  if (batch.size() == 1 && batch.front().length > 0 &&
      decoder->graph.state_count <= kMaxFastPathStateCount &&
      batch.front().length * decoder->graph.get_step_bytes() <= kStackBufferBytes) {
    batch_run.run_short_sequence();
  } else {
    batch_run.run_sequences();
  }
}

}  // namespace vitgen
