#pragma once

#include <cstddef>
#include <cstring>

#include "vitgen/contract.hpp"

namespace vitgen {

/// Writes `code` to element `index` of `observations`. `step_bytes`, the element size, is 1 or 4.
inline void store_observation_code(std::byte* observations, std::size_t step_bytes,
                                   std::size_t index, Symbol code) {
  if (step_bytes == 1) {
    observations[index] = static_cast<std::byte>(code);
  } else {
    std::memcpy(observations + (index * sizeof code), &code, sizeof code);
  }
}

inline Symbol load_observation_code(const std::byte* observations, std::size_t step_bytes,
                                    std::size_t index) {
  Symbol code = static_cast<Symbol>(observations[index * step_bytes]);
  if (step_bytes != 1) std::memcpy(&code, observations + (index * sizeof code), sizeof code);
  return code;
}

}  // namespace vitgen
