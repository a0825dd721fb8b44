#include "runtime/profile/aligner.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "runtime/core/length_sort.hpp"
#include "runtime/cuda/profile_batch.hpp"
#include "runtime/cuda/upload_buffer.hpp"
#include "vitgen/cuda.hpp"
#include "vitgen/error.hpp"

namespace vitgen::cuda {
namespace {

using profile::FixedPointWeights;
using profile::Subsequence;

static_assert(kResidueCodeCount == kTargetLetters.size() && kStopCode == 0);
static_assert(kLoopFractionBits == profile::kLoopFractionBits &&
              sizeof(profile::TransitionScores<Word>) == 4 * kTransitionCount);

/// Without DPX, a packed pair of 16-bit scores needs more instructions than two 32-bit scores.
constexpr int kMinDpxArchitecture = 90;

Word broadcast_weight(std::int32_t weight, bool is_paired) {
  return is_paired ? static_cast<std::uint16_t>(weight) * 0x10001U : static_cast<Word>(weight);
}

/// Copies `weights` to the device and sets the members of `job` that describe them.
DeviceMemory upload_weights(const FixedPointWeights& weights, const ProfileShape& shape,
                            ProfileJob& job) {
  const std::size_t node_count = weights.transition_scores.size();
  const std::size_t strip_count = ceil_divide(node_count, kThreadGroupSize * shape.slot_count);
  const std::size_t score_bytes = shape.is_paired ? sizeof(std::int16_t) : sizeof(Word);
  const std::size_t scores_per_quad = sizeof(BasicQuad<Word>) / score_bytes;
  std::vector<std::byte> emissions(strip_count * kResidueCodeCount * shape.get_quad_count() *
                                   kThreadGroupSize * scores_per_quad * score_bytes);
  std::vector<Word> transition_scores(strip_count * shape.slot_count * kTransitionCount *
                                      kThreadGroupSize);
  const profile::TransitionScores<std::int32_t> padding{0, weights.min_weight, weights.min_weight,
                                                        weights.min_weight, weights.min_weight};
  for (std::size_t node = 0; node < strip_count * kThreadGroupSize * shape.slot_count; ++node) {
    const std::size_t slot = node % shape.slot_count;
    const std::size_t thread = node / shape.slot_count % kThreadGroupSize;
    const std::size_t strip = node / shape.slot_count / kThreadGroupSize;
    for (std::size_t code = 0; code < kResidueCodeCount; ++code) {
      const std::size_t quad =
          (strip * kResidueCodeCount + code) * shape.get_quad_count() + slot / scores_per_quad;
      const Word word = broadcast_weight(
          node < node_count ? weights.emissions[node * profile::kPaddedCodeCount + code]
                            : weights.min_weight,
          shape.is_paired);
      std::memcpy(&emissions[((quad * kThreadGroupSize + thread) * scores_per_quad +
                              slot % scores_per_quad) *
                             score_bytes],
                  &word, score_bytes);
    }
    const auto& transitions = node < node_count ? weights.transition_scores[node] : padding;
    std::size_t row = (strip * shape.slot_count + slot) * kTransitionCount;
    for (const std::int32_t weight :
         {transitions.exit, transitions.open_insertion, transitions.extend_insertion,
          transitions.open_deletion, transitions.extend_deletion}) {
      transition_scores[row++ * kThreadGroupSize + thread] =
          broadcast_weight(weight, shape.is_paired);
    }
  }
  job.strip_count = static_cast<Index>(strip_count);
  job.impossible_score = broadcast_weight(weights.impossible_score, shape.is_paired);
  UploadBuffer upload_buffer;
  upload_buffer.add_array(emissions, job.emissions);
  upload_buffer.add_array(transition_scores, job.transition_scores);
  return upload_buffer.upload_to_device();
}

class DeviceAligner final : public profile::Aligner {
 public:
  DeviceAligner(DeviceProfile device_profile, std::shared_ptr<const ProfileLoader> loader,
                const FixedPointWeights& weights)
      : loader_(std::move(loader)), device_profile_(std::move(device_profile)) {
    const Device& device = device_profile_.pipeline->get_device();
    const DeviceGuard device_guard(device.index);
    device_profile_.kernel_function = (*loader_)(device_profile_.shape, device.architecture);
    device_profile_.memory = upload_weights(weights, device_profile_.shape, device_profile_.job);
  }

  void align_subsequences(std::span<Subsequence> subsequences) const override {
    const std::vector<Subsequence*> sorted = sort_by_decreasing_length(subsequences);
    // The Searcher splits a long target into windows, unless the profile's insertions cost nothing.
    if (!sorted.empty() && sorted[0]->length > std::numeric_limits<int>::max() / 2) {
      throw Error(
          "the target length exceeds the GPU limit of 2^30 - 1 residues for this profile; search "
          "on the CPU");
    }
    std::span<Subsequence* const> pending = sorted;
    const auto create_next_batch = [&]() -> std::unique_ptr<LaunchBatch> {
      return pending.empty() ? nullptr : std::make_unique<ProfileBatch>(device_profile_, pending);
    };
    device_profile_.pipeline->run_batches(create_next_batch, device_profile_.options);
  }

 private:
  std::shared_ptr<const ProfileLoader> loader_;
  DeviceProfile device_profile_;
};

}  // namespace

profile::Backend make_backend(ProfileLoader loader, const Options& options) {
  // The Searcher checks for cancellation itself, and may align on threads that must not check.
  const Options uncancellable_options{.threads = options.threads, .memory = options.memory};
  return {
      .create_aligner = [pipeline = LaunchPipeline::get_shared_instance(), uncancellable_options,
                         shared_loader = std::make_shared<const ProfileLoader>(std::move(loader))](
                            profile::Stage stage,
                            const FixedPointWeights& weights) -> std::unique_ptr<profile::Aligner> {
        if (stage == profile::Stage::ssv_filter) return nullptr;
        const bool is_paired = stage == profile::Stage::viterbi_filter &&
                               pipeline->get_device().architecture >= kMinDpxArchitecture;
        const auto shape =
            ProfileShape::select_shape(weights.transition_scores.size(), weights.gapped, is_paired);
        return std::make_unique<DeviceAligner>(
            DeviceProfile{pipeline, uncancellable_options, shape}, shared_loader, weights);
      }};
}

}  // namespace vitgen::cuda
