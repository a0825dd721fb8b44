#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "generator/cli/temporary_output_file.hpp"
#include "runtime/support/posix_file.hpp"

namespace vitgen::cli {

/// A command's output. A regular file is created or replaced atomically by `commit_output`, so an
/// earlier exception or signal leaves no partial file. Devices and pipes are written directly.
class OutputFile {
 public:
  /// An empty path or `-` is standard output. Throws Error if the file is one of `inputs`.
  explicit OutputFile(const std::string& path, std::span<const std::string> inputs = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  OutputFile(OutputFile&&) = delete;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  /// Buffered. Throws Error if a write fails, for example on a full disk.
  void write_text(std::string_view text);
  void flush_buffer();
  void commit_output();

  /// The number of bytes written so far, including buffered bytes.
  [[nodiscard]] std::uint64_t size() const { return flushed_bytes_ + buffer_.size(); }
  /// Whether `truncate_output` is supported: true for a regular file, false for a pipe.
  [[nodiscard]] bool can_truncate() const { return can_truncate_; }
  /// Discards all output after the first `new_size` bytes.
  void truncate_output(std::uint64_t new_size);
  /// Overwrites the first bytes of the output. Requires `can_truncate()`.
  void replace_prefix(std::string_view text);

 private:
  void use_standard_output();
  void write_unbuffered(std::string_view text);
  void start_write_back();

  std::unique_ptr<TemporaryOutputFile> temporary_file_;
  PosixFile file_;
  /// The existing file at the target path, if any.
  PosixFile replaced_file_;
  std::string buffer_;
  std::uint64_t flushed_bytes_ = 0;
  std::uint64_t written_back_bytes_ = 0;
  bool can_truncate_ = false;
  bool is_terminal_ = false;
};

}  // namespace vitgen::cli
