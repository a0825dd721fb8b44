// Streams work of any size through the device as a sequence of launch batches. While one batch
// runs, the next is packed and uploaded, and the previous one is downloaded and unpacked.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "runtime/cuda/device.hpp"
#include "vitgen/options.hpp"

namespace vitgen::cuda {

/// The memory regions of a batch: uploaded input, downloaded output, and device-only scratch.
template <class T>
struct BufferRegions {
  T input{};
  T output{};
  T scratch{};
};
using RegionSizes = BufferRegions<std::size_t>;

/// Calls `process_item` for each of `item_count` items that together copy `bytes` bytes. Large
/// copies use several threads, because one core copies more slowly than the bus transfers.
void for_each_item(std::size_t item_count, std::size_t bytes, const Options& options,
                   const std::function<void(std::size_t)>& process_item);

/// The work of one kernel launch.
class LaunchBatch {
 public:
  virtual ~LaunchBatch() = default;

  [[nodiscard]] virtual RegionSizes get_region_sizes() const = 0;
  virtual void pack_input(std::byte* input) const = 0;
  virtual void enqueue_kernel(const BufferRegions<std::byte*>& device_regions,
                              cudaStream_t stream) const = 0;
  virtual void unpack_output(const std::byte* output) const = 0;
};

using BatchSource = std::function<std::unique_ptr<LaunchBatch>()>;

/// The time in this process during which at least one kernel was running, measured by CUDA events.
double get_kernel_seconds();

/// Runs launch batches on one device. Its buffers grow on demand and are reused. Concurrent calls
/// of run_batches are serialized.
class LaunchPipeline {
 public:
  /// The maximum number of batches in flight.
  static constexpr std::size_t kStreamCount = 3;

  /// Returns the pipeline of the calling thread's device. All users of a device share one, because
  /// pinning memory takes longer than a small job. Throws Error if there is no GPU.
  static std::shared_ptr<LaunchPipeline> get_shared_instance();

  explicit LaunchPipeline(Device device) : device_(std::move(device)) {}
  LaunchPipeline(const LaunchPipeline&) = delete;
  LaunchPipeline& operator=(const LaunchPipeline&) = delete;
  LaunchPipeline(LaunchPipeline&&) = delete;
  LaunchPipeline& operator=(LaunchPipeline&&) = delete;
  ~LaunchPipeline() = default;

  [[nodiscard]] const Device& get_device() const { return device_; }

  /// The limit on a batch's input plus output size under the memory budget in `options`.
  static std::size_t get_pinned_byte_limit(const Options& options);
  [[nodiscard]] bool has_capacity_for(const RegionSizes& sizes, const Options& options) const;

  /// Runs the batches from `create_next_batch` until it returns null. After an exception, no
  /// further batch is unpacked.
  void run_batches(const BatchSource& create_next_batch, const Options& options);

 private:
  struct StreamSlot {
    CudaStream stream = create_stream();
    CudaEvent start_event = create_event();
    CudaEvent end_event = create_event();
    /// Both hold the input region and then the output; on the device, the scratch region follows.
    PinnedMemory pinned_buffer{};
    DeviceMemory device_buffer{};
    std::size_t pinned_capacity = 0;
    std::size_t device_capacity = 0;
    std::size_t output_offset = 0;
    std::unique_ptr<LaunchBatch> batch{};
  };

  [[nodiscard]] std::size_t get_device_byte_limit() const;
  /// Runs batches until a cancellation check is due, and returns whether none remains.
  bool run_batches_until_poll(const BatchSource& create_next_batch, const Options& options);
  void submit_batch(StreamSlot& slot, std::unique_ptr<LaunchBatch> batch,
                    const Options& options) const;
  void complete_batch(StreamSlot& slot);
  void discard_pending_batches() noexcept;

  Device device_;
  std::mutex mutex_;
  std::array<StreamSlot, kStreamCount> stream_slots_;
  /// The event recorded when run_batches starts, and the time since then up to which kernel time
  /// has been added to the total.
  CudaEvent origin_event_ = create_event();
  float accounted_milliseconds_ = 0;
};

}  // namespace vitgen::cuda
