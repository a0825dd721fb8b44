#pragma once

#include <cstddef>
#include <cstdint>

namespace vitgen {

/// Prefetches the cache line at `offset` bytes from `array`. The address may be out of bounds.
[[gnu::always_inline]] inline void prefetch_line(const void* array, std::ptrdiff_t offset) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(array) + offset));
}

}  // namespace vitgen
