#include "runtime/io/npy_writer.hpp"

#include <bit>

#include "runtime/io/readers.hpp"
#include "runtime/support/assert.hpp"

namespace vitgen {

std::string format_npy_header(std::span<const std::uint64_t> shape) {
  static_assert(std::endian::native == std::endian::little);
  // The magic string is followed by the version, 1.0, and by the 16-bit size of the remainder.
  std::string header(kNpyMagic);
  header += {'\1', '\0', static_cast<char>(kNpyHeaderBytes - kNpyMagic.size() - 4), '\0'};
  header += "{'descr': '<f8', 'fortran_order': False, 'shape': (";
  for (const std::uint64_t& size : shape)
    header += std::to_string(size) + (&size == &shape.back() ? "), }" : ", ");
  VITGEN_ASSERT(shape.size() > 1 && header.size() < kNpyHeaderBytes);
  header.resize(kNpyHeaderBytes - 1, ' ');
  return header + '\n';
}

}  // namespace vitgen
