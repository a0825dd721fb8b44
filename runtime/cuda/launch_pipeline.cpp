#include "runtime/cuda/launch_pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <utility>

#include "runtime/cuda/upload_buffer.hpp"
#include "runtime/support/parallel.hpp"

namespace vitgen::cuda {
namespace {

/// The time between cancellation checks, each of which first drains the streams.
constexpr std::chrono::milliseconds kPollInterval{200};

std::atomic<double> total_kernel_seconds{0};

/// Allocation stalls the whole device, so a buffer that grows at least doubles, up to `limit`.
template <class Memory>
void reserve_buffer(Memory& memory, std::size_t& capacity, std::size_t bytes, std::size_t limit,
                    Memory (*allocate)(std::size_t)) {
  if (bytes <= capacity) return;
  const std::size_t new_capacity = std::max(bytes, std::min(2 * capacity, limit));
  capacity = 0;
  memory.reset();
  memory = allocate(new_capacity);
  capacity = new_capacity;
}

}  // namespace

void for_each_item(std::size_t item_count, std::size_t bytes, const Options& options,
                   const std::function<void(std::size_t)>& process_item) {
  constexpr std::size_t kPartBytes = std::size_t{1} << 20;
  const std::size_t part_count = std::min(item_count, bytes / kPartBytes + 1);
  parallel_for(part_count, {.threads = options.threads}, [&](std::size_t part) {
    for (std::size_t i = item_count * part / part_count; i < item_count * (part + 1) / part_count;
         ++i)
      process_item(i);
  });
}

double get_kernel_seconds() { return total_kernel_seconds; }

std::shared_ptr<LaunchPipeline> LaunchPipeline::get_shared_instance() {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<LaunchPipeline>> pipelines;
  const int device_index = get_current_device();
  const std::scoped_lock lock(mutex);
  std::shared_ptr<LaunchPipeline> pipeline = pipelines[device_index].lock();
  if (pipeline == nullptr) {
    pipelines[device_index] = pipeline =
        std::make_shared<LaunchPipeline>(query_device(device_index));
  }
  return pipeline;
}

// Half of the memory budget is reserved for callers, which convert input and store rows.
std::size_t LaunchPipeline::get_pinned_byte_limit(const Options& options) {
  return options.memory / 2 / kStreamCount;
}

// Half of the device memory is reserved for model tables and other users of the device.
std::size_t LaunchPipeline::get_device_byte_limit() const {
  return device_.free_memory_bytes / 2 / kStreamCount;
}

bool LaunchPipeline::has_capacity_for(const RegionSizes& sizes, const Options& options) const {
  return sizes.input + sizes.output <= get_pinned_byte_limit(options) &&
         sizes.input + sizes.output + sizes.scratch <= get_device_byte_limit();
}

void LaunchPipeline::run_batches(const BatchSource& create_next_batch, const Options& options) {
  const DeviceGuard device_guard(device_.index);
  // The callback may block on a lock that a thread waiting for `mutex_` holds, such as Python's
  // GIL.
  do {
    check_cancellation(options);
  } while (!run_batches_until_poll(create_next_batch, options));
}

bool LaunchPipeline::run_batches_until_poll(const BatchSource& create_next_batch,
                                            const Options& options) {
  const std::scoped_lock lock(mutex_);
  const auto poll_time = std::chrono::steady_clock::now() + kPollInterval;
  try {
    VITGEN_CUDA_CALL(cudaEventRecord, origin_event_.get(), stream_slots_[0].stream.get());
    accounted_milliseconds_ = 0;
    bool is_finished = false;
    std::size_t batch_index = 0;
    do {
      StreamSlot& slot = stream_slots_[batch_index++ % kStreamCount];
      std::unique_ptr<LaunchBatch> batch = create_next_batch();
      complete_batch(slot);
      is_finished = batch == nullptr;
      if (!is_finished) submit_batch(slot, std::move(batch), options);
    } while (!is_finished &&
             (!options.cancellation_callback || std::chrono::steady_clock::now() < poll_time));
    for (std::size_t i = 0; i < kStreamCount; ++i)
      complete_batch(stream_slots_[(batch_index + i) % kStreamCount]);
    return is_finished;
  } catch (...) {
    discard_pending_batches();
    throw;
  }
}

void LaunchPipeline::submit_batch(StreamSlot& slot, std::unique_ptr<LaunchBatch> batch,
                                  const Options& options) const {
  const RegionSizes sizes = batch->get_region_sizes();
  std::size_t size = sizes.input;
  slot.output_offset = allocate_region(size, sizes.output);
  reserve_buffer(slot.pinned_buffer, slot.pinned_capacity, size, get_pinned_byte_limit(options),
                 allocate_pinned_memory);
  const std::size_t scratch_offset = allocate_region(size, sizes.scratch);
  reserve_buffer(slot.device_buffer, slot.device_capacity, size, get_device_byte_limit(),
                 allocate_device_memory);

  std::byte* const host_base = slot.pinned_buffer.get();
  std::byte* const device_base = slot.device_buffer.get();
  cudaStream_t stream = slot.stream.get();
  batch->pack_input(host_base);
  slot.batch = std::move(batch);
  VITGEN_CUDA_CALL(cudaMemcpyAsync, device_base, host_base, sizes.input, cudaMemcpyHostToDevice,
                   stream);
  VITGEN_CUDA_CALL(cudaEventRecord, slot.start_event.get(), stream);
  slot.batch->enqueue_kernel(
      {device_base, device_base + slot.output_offset, device_base + scratch_offset}, stream);
  VITGEN_CUDA_CALL(cudaEventRecord, slot.end_event.get(), stream);
  VITGEN_CUDA_CALL(cudaMemcpyAsync, host_base + slot.output_offset,
                   device_base + slot.output_offset, sizes.output, cudaMemcpyDeviceToHost, stream);
}

void LaunchPipeline::complete_batch(StreamSlot& slot) {
  if (slot.batch == nullptr) return;
  VITGEN_CUDA_CALL(cudaStreamSynchronize, slot.stream.get());
  std::exchange(slot.batch, nullptr)->unpack_output(slot.pinned_buffer.get() + slot.output_offset);

  float start_milliseconds = 0;
  float end_milliseconds = 0;
  VITGEN_CUDA_CALL(cudaEventElapsedTime, &start_milliseconds, origin_event_.get(),
                   slot.start_event.get());
  VITGEN_CUDA_CALL(cudaEventElapsedTime, &end_milliseconds, origin_event_.get(),
                   slot.end_event.get());
  total_kernel_seconds +=
      std::max(end_milliseconds - std::max(start_milliseconds, accounted_milliseconds_), 0.0F) /
      1e3;
  accounted_milliseconds_ = std::max(accounted_milliseconds_, end_milliseconds);
}

void LaunchPipeline::discard_pending_batches() noexcept {
  for (StreamSlot& slot : stream_slots_) {
    if (slot.batch != nullptr) {
      check_release_status(cudaStreamSynchronize(slot.stream.get()), "cudaStreamSynchronize",
                           slot.stream.get());
    }
    slot.batch.reset();
  }
}

}  // namespace vitgen::cuda
