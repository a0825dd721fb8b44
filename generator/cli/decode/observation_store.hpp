#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/support/aligned_memory.hpp"
#include "runtime/support/spill_buffer.hpp"
#include "vitgen/decoder.hpp"

namespace vitgen::cli {

/// Stores the observations of one long record for random access, in a temporary file beyond a
/// memory limit. A Bernoulli feature takes one byte instead of eight.
class ObservationStore {
 public:
  /// `decoder` must outlive the store.
  ObservationStore(const Decoder& decoder, std::size_t memory_limit)
      : decoder_(decoder), buffer_(memory_limit) {}

  /// `block` is contiguous, as a RecordReader writes it. Throws Error for an invalid feature.
  void append_block(Sequence block);
  /// The view is valid until the next call.
  Sequence read_steps(std::size_t first_step, std::size_t step_count);
  /// The number of steps.
  [[nodiscard]] std::size_t size() const { return length_; }
  void clear();

 private:
  Sequence pack_features(Sequence block);

  const Decoder& decoder_;
  SpillBuffer buffer_;
  /// The element type and the strides of `buffer_`.
  Sequence layout_;
  std::size_t length_ = 0;
  bool has_packed_nan_ = false;
  AlignedBuffer<std::uint8_t> bytes_;
  AlignedBuffer<float> unpacked_features_;
};

}  // namespace vitgen::cli
