// Packs several arrays into one device allocation, since each allocation and copy stalls the host.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "runtime/cuda/device.hpp"
#include "runtime/cuda/kernel_arguments.hpp"

namespace vitgen::cuda {

/// Grows `buffer_size` by a cache-line-aligned region of `bytes` bytes, and returns its offset.
inline std::size_t allocate_region(std::size_t& buffer_size, std::size_t bytes) {
  constexpr std::size_t kCacheLineBytes = 128;
  const std::size_t offset = round_up(buffer_size, kCacheLineBytes);
  buffer_size = offset + bytes;
  return offset;
}

template <class T, class ByteType>
T* get_array_at(ByteType* buffer, std::size_t offset) {
  return reinterpret_cast<T*>(buffer + offset);
}

class UploadBuffer {
 public:
  /// Appends `values`. upload_to_device later sets `device_pointer` to their device address.
  template <class Range, class T>
  void add_array(const Range& values, const T*& device_pointer) {
    const auto bytes = std::as_bytes(std::span(values));
    std::size_t size = bytes_.size();
    const std::size_t offset = allocate_region(size, bytes.size());
    bytes_.resize(offset);
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    pointer_setters_.emplace_back([&device_pointer, offset](std::byte* buffer) {
      device_pointer = get_array_at<T>(buffer, offset);
    });
  }

  [[nodiscard]] DeviceMemory upload_to_device() const {
    DeviceMemory memory = upload_bytes(bytes_);
    for (const auto& set_pointer : pointer_setters_) set_pointer(memory.get());
    return memory;
  }

 private:
  std::vector<std::byte> bytes_;
  std::vector<std::function<void(std::byte*)>> pointer_setters_;
};

}  // namespace vitgen::cuda
