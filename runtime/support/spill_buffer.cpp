#include "runtime/support/spill_buffer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

PosixFile open_temporary_file() {
  const char* tmpdir = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  const std::string directory = tmpdir != nullptr && *tmpdir != '\0' ? tmpdir : "/tmp";
  std::string path = directory + "/vitgen-XXXXXX";
  PosixFile file(::mkostemp(path.data(), O_CLOEXEC),
                 "temporary file in " + directory + " (TMPDIR sets the directory)", "create");
  ::unlink(path.c_str());
  return file;
}

}  // namespace

void SpillBuffer::append(std::span<const std::byte> bytes) {
  if (buffer_.size() + bytes.size() > memory_limit_) {
    spill_to_file(buffer_);
    buffer_.clear();
  }
  // Once the file exists, buffering a large write would only add a copy.
  constexpr std::size_t kLargeWriteBytes = std::size_t{64} << 10;
  if (bytes.size() > memory_limit_ ||
      (spilled_size_ > 0 && buffer_.empty() && bytes.size() >= kLargeWriteBytes)) {
    spill_to_file(bytes);
    return;
  }
  // Untouched reserved pages use no physical memory, whereas reallocation would exceed the limit.
  if (buffer_.size() + bytes.size() > kLargeWriteBytes) buffer_.reserve(memory_limit_);
  buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
}

void SpillBuffer::spill_to_file(std::span<const std::byte> bytes) {
  if (!file_.is_open()) file_ = open_temporary_file();
  file_.write_all(bytes);
  spilled_size_ += bytes.size();
}

void SpillBuffer::read_at(std::uint64_t offset, std::span<std::byte> destination) const {
  VITGEN_ASSERT(offset + destination.size() <= size());
  if (offset < spilled_size_) {
    const std::size_t byte_count =
        std::min<std::uint64_t>(destination.size(), spilled_size_ - offset);
    file_.read_at(offset, destination.first(byte_count));
    destination = destination.subspan(byte_count);
    offset += byte_count;
  }
  if (destination.empty()) return;
  std::ranges::copy(std::span(buffer_).subspan(offset - spilled_size_, destination.size()),
                    destination.begin());
}

void SpillBuffer::clear() {
  file_ = {};
  spilled_size_ = 0;
  buffer_.clear();
}

}  // namespace vitgen
