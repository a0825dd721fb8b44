#include "generator/cli/decode/observation_store.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "runtime/core/observations.hpp"
#include "runtime/support/isa_dispatch.hpp"

namespace vitgen::cli {
namespace {

constexpr std::uint8_t kPackedNan = 2;

/// Packs 0, 1 and any other value as 0, 1 and kPackedNan. Returns whether there is such a value.
bool pack_binary_values(const double* __restrict values, std::size_t count,
                        std::uint8_t* __restrict bytes) {
  return run_with_best_isa([=] {
    std::uint8_t all_bits = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const auto byte = static_cast<std::uint8_t>(static_cast<int>(values[i] != 0) * kPackedNan -
                                                  static_cast<int>(values[i] == 1));
      bytes[i] = byte;
      all_bits |= byte;
    }
    return all_bits >= kPackedNan;
  });
}

}  // namespace

void ObservationStore::append_block(Sequence block) {
  if (decoder_.get_graph().distribution.type == DistributionType::bernoulli)
    block = pack_features(block);
  layout_ = block;
  buffer_.append({static_cast<const std::byte*>(block.data), block.length * block.stride});
  length_ += block.length;
}

Sequence ObservationStore::pack_features(Sequence block) {
  const std::size_t count = block.length * block.column_count;
  bytes_.reserve(count);
  if (pack_binary_values(static_cast<const double*>(block.data), count, bytes_.data())) {
    // This rejects every such value but NaN.
    convert_observations(*decoder_.get_impl(), block, nullptr, {.first_step = length_});
    has_packed_nan_ = true;
  }
  block.data = bytes_.data();
  block.type = Sequence::Type::u8;
  block.stride = static_cast<std::ptrdiff_t>(block.column_count);
  block.column_stride = 1;
  return block;
}

Sequence ObservationStore::read_steps(std::size_t first_step, std::size_t step_count) {
  const std::size_t step_bytes = layout_.stride;
  bytes_.reserve(step_count * step_bytes);
  const std::span bytes(bytes_.data(), step_count * step_bytes);
  buffer_.read_at(first_step * step_bytes, std::as_writable_bytes(bytes));
  if (has_packed_nan_) {
    unpacked_features_.reserve(bytes.size());
    std::ranges::transform(bytes, unpacked_features_.data(), [](std::uint8_t byte) {
      return byte == kPackedNan ? std::numeric_limits<float>::quiet_NaN()
                                : static_cast<float>(byte);
    });
    return {unpacked_features_.data(), step_count, layout_.column_count};
  }
  Sequence block = layout_;
  block.data = bytes.data();
  block.length = step_count;
  return block;
}

void ObservationStore::clear() {
  buffer_.clear();
  length_ = 0;
  has_packed_nan_ = false;
}

}  // namespace vitgen::cli
