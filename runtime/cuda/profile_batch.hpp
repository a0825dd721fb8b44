#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "runtime/cuda/kernel_arguments.hpp"
#include "runtime/cuda/launch_pipeline.hpp"
#include "runtime/profile/aligner.hpp"
#include "vitgen/cuda.hpp"

namespace vitgen::cuda {

/// A profile's weights in device memory, with the kernel that aligns it.
struct DeviceProfile {
  std::shared_ptr<LaunchPipeline> pipeline;
  Options options;
  ProfileShape shape;
  const void* kernel_function = nullptr;
  ProfileJob job{};
  DeviceMemory memory{};
};

/// The subsequences of one profile kernel launch. It keeps references to its arguments.
class ProfileBatch final : public LaunchBatch {
 public:
  /// Removes from `pending` the longest prefix that fits in memory, and at least one subsequence.
  /// `pending` must be sorted by decreasing length.
  ProfileBatch(const DeviceProfile& device_profile,
               std::span<profile::Subsequence* const>& pending);

  [[nodiscard]] RegionSizes get_region_sizes() const override { return region_sizes_; }
  void pack_input(std::byte* input) const override;
  void enqueue_kernel(const BufferRegions<std::byte*>& device_regions,
                      cudaStream_t stream) const override;
  void unpack_output(const std::byte* output) const override;

 private:
  const DeviceProfile& device_profile_;
  std::size_t subsequences_per_group_;
  std::span<profile::Subsequence* const> subsequences_;
  std::vector<ThreadGroupDescriptor> descriptors_;
  RegionSizes region_sizes_;
};

}  // namespace vitgen::cuda
