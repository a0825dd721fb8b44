#include "generator/cli/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "generator/cli/command.hpp"
#include "generator/cli/console.hpp"
#include "runtime/io/file_name.hpp"
#include "vitgen/error.hpp"

namespace vitgen::cli {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{64} << 10;
constexpr std::uint64_t kWriteBackBytes = std::uint64_t{2} << 20;

bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace

OutputFile::OutputFile(const std::string& path, std::span<const std::string> inputs) {
  if (has_compression_extension(path)) {
    throw UsageError(
        path +
        ": the output is not compressed; omit -o and pipe it through gzip or another compressor");
  }
  struct stat existing{};
  struct stat other{};
  const bool exists = ::stat(path.c_str(), &existing) == 0;
  if (path.empty() || path == "-" ||
      (exists && ::fstat(STDOUT_FILENO, &other) == 0 && is_same_file(existing, other))) {
    use_standard_output();
    return;
  }
  if (exists) {
    // Open a regular file too, to check its write permission, which rename does not check.
    file_ = PosixFile(::open(path.c_str(), O_WRONLY | O_CLOEXEC), path, "write");
    if (!S_ISREG(existing.st_mode)) return;
    for (const std::string& input : inputs) {
      const int stat_result =
          input == "-" ? ::fstat(STDIN_FILENO, &other) : ::stat(input.c_str(), &other);
      if (stat_result == 0 && is_same_file(existing, other)) {
        throw Error(path + ": the output would replace an input; specify a different output path");
      }
    }
  }
  replaced_file_ = std::move(file_);
  temporary_file_ = std::make_unique<TemporaryOutputFile>(
      exists ? std::filesystem::canonical(path).string() : path);
  file_ = temporary_file_->create_file(path);
  if (exists) ::fchmod(file_.get_descriptor(), existing.st_mode & 0777U);
  can_truncate_ = true;
}

OutputFile::~OutputFile() = default;

void OutputFile::use_standard_output() {
  file_ = PosixFile(::dup(STDOUT_FILENO), "standard output", "write");
  is_terminal_ = ::isatty(STDOUT_FILENO) == 1;
  struct stat status{};
  // With O_APPEND other processes may be writing too, and truncation would discard their output.
  can_truncate_ = ::fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
                  (::fcntl(STDOUT_FILENO, F_GETFL) & O_APPEND) == 0 &&
                  ::lseek(STDOUT_FILENO, 0, SEEK_CUR) == status.st_size;
}

void OutputFile::write_text(std::string_view text) {
  if (buffer_.size() + text.size() > kBufferBytes) flush_buffer();
  if (text.size() >= kBufferBytes) {
    write_unbuffered(text);
  } else {
    buffer_ += text;
  }
}

void OutputFile::write_unbuffered(std::string_view text) {
  if (is_terminal_) clear_progress_bar();
  file_.write_all(std::as_bytes(std::span(text)));
  flushed_bytes_ += text.size();
  if (replaced_file_.is_open() && flushed_bytes_ >= written_back_bytes_ + kWriteBackBytes)
    start_write_back();
}

/// Renaming over a file drops its cached pages and starts write-back of the new file while all
/// threads are idle. These two hints start both operations earlier and do not change any content.
void OutputFile::start_write_back() {
  if (written_back_bytes_ == 0)
    ::posix_fadvise(replaced_file_.get_descriptor(), 0, 0, POSIX_FADV_DONTNEED);
  const std::uint64_t end = flushed_bytes_ / kWriteBackBytes * kWriteBackBytes;
  ::sync_file_range(file_.get_descriptor(), static_cast<off_t>(written_back_bytes_),
                    static_cast<off_t>(end - written_back_bytes_), SYNC_FILE_RANGE_WRITE);
  written_back_bytes_ = end;
}

void OutputFile::flush_buffer() {
  write_unbuffered(buffer_);
  buffer_.clear();
}

void OutputFile::replace_prefix(std::string_view text) {
  flush_buffer();
  const int descriptor = file_.get_descriptor();
  const off_t offset = ::lseek(descriptor, 0, SEEK_CUR) - static_cast<off_t>(flushed_bytes_);
  if (std::cmp_not_equal(::pwrite(descriptor, text.data(), text.size(), offset), text.size()))
    file_.throw_errno_error("write");
}

void OutputFile::truncate_output(std::uint64_t new_size) {
  if (new_size >= flushed_bytes_) {
    buffer_.resize(new_size - flushed_bytes_);
    return;
  }
  // The offset is relative to the end, because standard error may have written to the same file.
  const auto end = static_cast<std::uint64_t>(::lseek(file_.get_descriptor(), 0, SEEK_CUR));
  file_.truncate(end - (flushed_bytes_ - new_size));
  flushed_bytes_ = new_size;
  buffer_.clear();
}

void OutputFile::commit_output() {
  flush_buffer();
  if (temporary_file_) {
    temporary_file_->commit_file(file_);
  } else {
    file_.close();
  }
  temporary_file_.reset();
}

}  // namespace vitgen::cli
