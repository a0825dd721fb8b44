#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace vitgen {

/// Owns a file descriptor. Failures throw an Error that includes the file name.
class PosixFile {
 public:
  PosixFile() = default;
  /// Takes ownership of the result of open or dup. If `descriptor` is -1, throws an Error that
  /// names `action`, such as "open".
  PosixFile(int descriptor, std::string name, std::string_view action);
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  PosixFile(PosixFile&& other) noexcept;
  PosixFile& operator=(PosixFile&& other) noexcept;
  ~PosixFile();

  [[nodiscard]] int get_descriptor() const { return descriptor_; }
  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }

  /// Reads the available bytes, at least one, and returns their count; returns 0 at end of file.
  [[nodiscard]] std::size_t read_some(std::span<std::byte> destination) const;
  /// Reads exactly `destination.size()` bytes at `offset`.
  void read_at(std::uint64_t offset, std::span<std::byte> destination) const;
  void write_all(std::span<const std::byte> bytes) const;
  /// Truncates the file to `size` bytes and seeks to its end.
  void truncate(std::uint64_t size) const;
  /// Unlike the destructor, reports the write errors that some file systems defer until close.
  void close();

  /// Throws Error for `errno`.
  [[noreturn]] void throw_errno_error(std::string_view action) const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

}  // namespace vitgen
