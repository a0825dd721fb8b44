#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include "runtime/support/rounding.hpp"

namespace vitgen {

/// The size in bytes of the widest SIMD vector and of a cache line.
inline constexpr std::size_t kAlignment = 64;

/// Requests transparent huge pages for the aligned interior of `memory`, which greatly reduces the
/// cost of first-touch page faults.
inline void advise_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t kHugePageBytes = 2 << 20;
  if (bytes < 2 * kHugePageBytes) return;
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  const std::size_t prefix_bytes = round_up(address, kHugePageBytes) - address;
  madvise(static_cast<std::byte*>(memory) + prefix_bytes,
          (bytes - prefix_bytes) / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

template <class T>
struct AlignedAllocator {
  using value_type = T;

  AlignedAllocator() = default;
  template <class Other>
  explicit AlignedAllocator(const AlignedAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* const memory = ::operator new(count * sizeof(T), std::align_val_t{kAlignment});
    advise_huge_pages(memory, count * sizeof(T));
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t /*count*/) {
    ::operator delete(memory, std::align_val_t{kAlignment});
  }
  bool operator==(const AlignedAllocator&) const = default;
};

template <class T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;

/// Aligned, uninitialized storage, for callers that write each element before they read it.
template <class T>
class AlignedBuffer {
 public:
  /// Ensures capacity for `count` elements. Growing discards the contents.
  void reserve(std::size_t count) {
    if (count <= capacity_) return;
    const std::size_t new_capacity = capacity_ == 0 ? count : count + count / 4;
    capacity_ = 0;
    memory_.reset();
    memory_.reset(AlignedAllocator<T>().allocate(new_capacity));
    capacity_ = new_capacity;
  }

  [[nodiscard]] T* data() const { return memory_.get(); }

 private:
  struct Deleter {
    void operator()(T* memory) const { AlignedAllocator<T>().deallocate(memory, 0); }
  };

  std::unique_ptr<T, Deleter> memory_;
  std::size_t capacity_ = 0;
};

}  // namespace vitgen
