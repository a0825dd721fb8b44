#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace vitgen {

/// The header's size does not depend on the shape, so it can be rewritten once the shape is known.
inline constexpr std::size_t kNpyHeaderBytes = 128;

/// Returns the .npy header of a row-major float64 array with two or three axes.
std::string format_npy_header(std::span<const std::uint64_t> shape);

}  // namespace vitgen
