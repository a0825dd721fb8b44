#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/io/byte_source.hpp"

namespace vitgen {

/// The parsed header that precedes the data of a NumPy array.
struct NpyHeader {
  /// Converts `output.size()` stored elements at `input` to double.
  using Converter = void (*)(const char* input, std::span<double> output);

  std::vector<std::uint64_t> shape;
  bool is_fortran_order = false;
  std::size_t element_bytes = 0;
  bool is_floating_point = false;
  Converter converter = nullptr;
  /// The total size of the array's elements.
  std::uint64_t data_bytes = 0;

  /// Formats the shape as, for example, "230 x 1202".
  [[nodiscard]] std::string format_shape() const;
};

/// Throws Error if the header is corrupt, the dtype is not a supported numeric type, or the array
/// is larger than the rest of the file.
NpyHeader read_npy_header(ByteSource& source);

/// Returns the shape of the array at the start of `source`, and consumes nothing.
std::vector<std::uint64_t> peek_npy_shape(ByteSource& source);

}  // namespace vitgen
