#include "runtime/cuda/profile_batch.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "runtime/cuda/upload_buffer.hpp"

namespace vitgen::cuda {

using profile::Subsequence;

constexpr std::size_t kGroupsPerBlock = kMultiTaskBlockSize / kThreadGroupSize;

ProfileBatch::ProfileBatch(const DeviceProfile& device_profile,
                           std::span<Subsequence* const>& pending)
    : device_profile_(device_profile),
      subsequences_per_group_(device_profile.shape.is_paired ? 2 : 1) {
  std::size_t residue_count = 0;
  std::size_t boundary_cell_count = 0;
  std::size_t subsequence_count = 0;
  for (const Subsequence* subsequence : pending) {
    const auto length = static_cast<std::size_t>(subsequence->length);
    const bool starts_group = subsequence_count % subsequences_per_group_ == 0;
    const std::size_t group_count =
        round_up(descriptors_.size() + (starts_group ? 1 : 0), kGroupsPerBlock);
    const std::size_t added_boundary_cell_count =
        starts_group && device_profile.job.strip_count > 1 ? length : 0;
    const RegionSizes region_sizes{
        group_count * sizeof(ThreadGroupDescriptor) + residue_count + length,
        group_count * sizeof(Word),
        (boundary_cell_count + added_boundary_cell_count) * sizeof(BoundaryCells)};
    if (subsequence_count > 0 &&
        !device_profile.pipeline->has_capacity_for(region_sizes, device_profile.options))
      break;
    if (starts_group) descriptors_.push_back({{}, {}, static_cast<Count>(boundary_cell_count)});
    (starts_group ? descriptors_.back().first : descriptors_.back().second) = {
        static_cast<Count>(residue_count), static_cast<int>(length), subsequence->loop_score};
    region_sizes_ = region_sizes;
    residue_count += length;
    boundary_cell_count += added_boundary_cell_count;
    ++subsequence_count;
  }
  descriptors_.resize(round_up(descriptors_.size(), kGroupsPerBlock));
  subsequences_ = pending.first(subsequence_count);
  pending = pending.subspan(subsequence_count);
}

void ProfileBatch::pack_input(std::byte* input) const {
  std::byte* const residues = input + descriptors_.size() * sizeof(ThreadGroupDescriptor);
  std::ranges::copy(descriptors_, get_array_at<ThreadGroupDescriptor>(input, 0));
  for_each_item(
      subsequences_.size(), region_sizes_.input, device_profile_.options, [&](std::size_t index) {
        const ThreadGroupDescriptor& group = descriptors_[index / subsequences_per_group_];
        const SubsequenceDescriptor& descriptor =
            index % subsequences_per_group_ == 0 ? group.first : group.second;
        std::memcpy(residues + descriptor.residue_offset, subsequences_[index]->residues,
                    descriptor.length);
      });
}

void ProfileBatch::enqueue_kernel(const BufferRegions<std::byte*>& device_regions,
                                  cudaStream_t stream) const {
  ProfileJob job = device_profile_.job;
  job.descriptors = get_array_at<ThreadGroupDescriptor>(device_regions.input, 0);
  job.residues =
      get_array_at<Byte>(device_regions.input, descriptors_.size() * sizeof(ThreadGroupDescriptor));
  job.boundary_cells = get_array_at<BoundaryCells>(device_regions.scratch, 0);
  job.relative_scores = get_array_at<Word>(device_regions.output, 0);
  cuda::launch_kernel(device_profile_.kernel_function, descriptors_.size() / kGroupsPerBlock,
                      kMultiTaskBlockSize, job, stream);
}

void ProfileBatch::unpack_output(const std::byte* output) const {
  for (std::size_t index = 0; index < subsequences_.size(); ++index) {
    const Word word = get_array_at<const Word>(output, 0)[index / subsequences_per_group_];
    subsequences_[index]->relative_score = subsequences_per_group_ == 2
                                               ? static_cast<std::int16_t>(word >> (index % 2 * 16))
                                               : static_cast<int>(word);
  }
}

}  // namespace vitgen::cuda
