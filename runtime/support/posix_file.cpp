#include "runtime/support/posix_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "vitgen/error.hpp"

namespace vitgen {

PosixFile::PosixFile(int descriptor, std::string name, std::string_view action)
    : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor < 0) throw_errno_error(action);
}

PosixFile::PosixFile(PosixFile&& other) noexcept { *this = std::move(other); }

PosixFile& PosixFile::operator=(PosixFile&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  name_.swap(other.name_);
  return *this;
}

PosixFile::~PosixFile() {
  if (is_open()) ::close(descriptor_);
}

std::size_t PosixFile::read_some(std::span<std::byte> destination) const {
  const ssize_t byte_count =
      TEMP_FAILURE_RETRY(::read(descriptor_, destination.data(), destination.size()));
  if (byte_count < 0) throw_errno_error("read");
  return static_cast<std::size_t>(byte_count);
}

void PosixFile::read_at(std::uint64_t offset, std::span<std::byte> destination) const {
  while (!destination.empty()) {
    const ssize_t byte_count = TEMP_FAILURE_RETRY(
        ::pread(descriptor_, destination.data(), destination.size(), static_cast<off_t>(offset)));
    if (byte_count < 0) throw_errno_error("read");
    if (byte_count == 0) throw Error(name_ + ": the file was truncated while it was being read");
    offset += static_cast<std::size_t>(byte_count);
    destination = destination.subspan(static_cast<std::size_t>(byte_count));
  }
}

void PosixFile::write_all(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t byte_count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (byte_count < 0) throw_errno_error("write");
    bytes = bytes.subspan(static_cast<std::size_t>(byte_count));
  }
}

void PosixFile::truncate(std::uint64_t size) const {
  const auto offset = static_cast<off_t>(size);
  if (::ftruncate(descriptor_, offset) != 0 || ::lseek(descriptor_, offset, SEEK_SET) < 0) {
    throw_errno_error("write");
  }
}

void PosixFile::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) throw_errno_error("write");
}

void PosixFile::throw_errno_error(std::string_view action) const {
  const std::string reason = std::generic_category().message(errno);
  throw Error(name_ + ": cannot " + std::string(action) + ": " + reason);
}

}  // namespace vitgen
