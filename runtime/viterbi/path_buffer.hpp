#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/support/aligned_memory.hpp"
#include "vitgen/runner.hpp"

namespace vitgen {

/// Reusable storage for one path, with byte elements if the runner supports them.
class PathBuffer {
 public:
  explicit PathBuffer(const RunnerCharacteristics& characteristics)
      : has_byte_elements_(characteristics.supports_byte_paths) {}

  [[nodiscard]] bool has_byte_elements() const { return has_byte_elements_; }

  void reserve(std::size_t length) {
    memory_.reserve(has_byte_elements_ ? ceil_divide(length, sizeof(State)) : length);
  }

  /// Returns storage for a path of `length` steps. It may discard the previous contents.
  PathPointer allocate_path(std::size_t length) {
    size_bytes_ = length * (has_byte_elements_ ? 1 : sizeof(State));
    reserve(length);
    if (has_byte_elements_) return reinterpret_cast<std::uint8_t*>(memory_.data());
    return memory_.data();
  }

  /// Returns the storage of the latest `allocate_path` call.
  [[nodiscard]] std::span<std::byte> get_bytes() const {
    return {reinterpret_cast<std::byte*>(memory_.data()), size_bytes_};
  }

 private:
  bool has_byte_elements_;
  AlignedBuffer<State> memory_;
  std::size_t size_bytes_ = 0;
};

}  // namespace vitgen
