#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/support/posix_file.hpp"

namespace vitgen {

/// An append-only byte buffer. Data beyond a memory limit spills to an unlinked file in $TMPDIR, so
/// no file remains however the process exits. A full disk throws Error.
class SpillBuffer {
 public:
  /// Keeps at most `memory_limit` bytes in memory.
  explicit SpillBuffer(std::size_t memory_limit) : memory_limit_(memory_limit) {}

  void append(std::span<const std::byte> bytes);
  /// Fills `destination` with the bytes at `offset`. The range must be within `size()`.
  void read_at(std::uint64_t offset, std::span<std::byte> destination) const;
  [[nodiscard]] std::uint64_t size() const { return spilled_size_ + buffer_.size(); }
  void clear();

 private:
  void spill_to_file(std::span<const std::byte> bytes);

  std::size_t memory_limit_;
  /// The first `spilled_size_` bytes are in `file_`, and the rest in `buffer_`.
  PosixFile file_;
  std::uint64_t spilled_size_ = 0;
  std::vector<std::byte> buffer_;
};

}  // namespace vitgen
