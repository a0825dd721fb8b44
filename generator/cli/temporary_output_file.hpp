#pragma once

#include <atomic>
#include <filesystem>
#include <string>

#include "runtime/support/posix_file.hpp"

namespace vitgen::cli {

/// The file that output is written to before it atomically becomes the target. It has no name
/// (O_TMPFILE), so that nothing remains even after SIGKILL. On a file system without that feature
/// it has a hidden name, which is removed on destruction, at exit, or on a fatal signal.
class TemporaryOutputFile {
 public:
  explicit TemporaryOutputFile(std::filesystem::path target_path);
  TemporaryOutputFile(const TemporaryOutputFile&) = delete;
  TemporaryOutputFile& operator=(const TemporaryOutputFile&) = delete;
  TemporaryOutputFile(TemporaryOutputFile&&) = delete;
  TemporaryOutputFile& operator=(TemporaryOutputFile&&) = delete;
  ~TemporaryOutputFile();

  /// Creates the file. `name` identifies it in error messages.
  PosixFile create_file(const std::string& name);
  /// Closes `file`, the result of `create_file`, and gives it the target path.
  void commit_file(PosixFile& file) const;

 private:
  std::filesystem::path target_path_;
  std::filesystem::path temporary_path_;
  std::atomic<const char*>* slot_ = nullptr;
  bool is_unnamed_ = false;
};

}  // namespace vitgen::cli
