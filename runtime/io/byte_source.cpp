#include "runtime/io/byte_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/io/decompression.hpp"
#include "runtime/support/posix_file.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {

ByteSource::ByteSource(std::string name, Producer producer, std::optional<std::uint64_t> size,
                       std::size_t capacity)
    : name_(std::move(name)),
      producer_(std::move(producer)),
      size_(size),
      capacity_(capacity),
      buffer_(std::make_unique_for_overwrite<char[]>(capacity)) {}

ByteSource ByteSource::open_file(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  const auto file = std::make_shared<PosixFile>(
      path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC), name, "open");
  struct stat status{};
  std::optional<std::uint64_t> size;
  if (::fstat(file->get_descriptor(), &status) == 0 && S_ISREG(status.st_mode))
    size = status.st_size;
  const auto read_input = [file](std::span<char> destination) {
    return file->read_some(std::as_writable_bytes(destination));
  };
  return decompress_if_needed({name, read_input, size});
}

ByteSource ByteSource::open_memory(std::string name, std::string_view bytes,
                                   std::size_t max_read_size) {
  const auto read_input = [bytes, max_read_size](std::span<char> destination) mutable {
    const std::size_t count =
        bytes.copy(destination.data(), std::min(max_read_size, destination.size()));
    bytes.remove_prefix(count);
    return count;
  };
  return decompress_if_needed(
      {std::move(name), read_input, bytes.size(), std::min(kBufferCapacity, bytes.size() + 1)});
}

ByteSource ByteSource::decompress_if_needed(ByteSource source) {
  const DecompressorFactory create_decompressor = find_decompressor_factory(source);
  if (create_decompressor == nullptr) return source;
  auto compressed_source = std::make_shared<ByteSource>(std::move(source));
  ByteSource result(compressed_source->get_name(), create_decompressor(*compressed_source),
                    std::nullopt);
  result.compressed_source_ = std::move(compressed_source);
  return result;
}

void ByteSource::fill_buffer(std::size_t min_size) {
  if (is_at_eof_) return;
  std::memmove(buffer_.get(), buffer_.get() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  while (end_ < min_size && !is_at_eof_) {
    if (end_ == capacity_) {
      auto buffer = std::make_unique_for_overwrite<char[]>(capacity_ *= 2);
      std::memcpy(buffer.get(), buffer_.get(), end_);
      buffer_ = std::move(buffer);
    }
    const std::size_t count = producer_({buffer_.get() + end_, capacity_ - end_});
    end_ += count;
    produced_byte_count_ += count;
    is_at_eof_ = count == 0;
  }
}

std::size_t ByteSource::read_bytes(std::span<char> destination) {
  std::size_t total_size = 0;
  while (total_size < destination.size()) {
    const std::size_t count =
        peek_bytes().copy(destination.data() + total_size, destination.size() - total_size);
    if (count == 0) break;
    skip_bytes(count);
    total_size += count;
  }
  return total_size;
}

void ByteSource::check_text_encoding() {
  const std::string_view prefix = peek_bytes(2);
  if (prefix.starts_with("\xFF\xFE") || prefix.starts_with("\xFE\xFF")) {
    throw_error("this text is UTF-16; save it as UTF-8");
  }
  skip_bom();
}

void ByteSource::skip_bom() {
  if (peek_bytes(kUtf8Bom.size()).starts_with(kUtf8Bom)) skip_bytes(kUtf8Bom.size());
}

bool ByteSource::skip_whitespace() {
  for (std::string_view text = peek_bytes(); !text.empty(); text = peek_bytes()) {
    for (const char c : text) {
      if (!is_space(c)) return true;
      skip_bytes(1, c == '\n' ? 1 : 0);
    }
  }
  return false;
}

std::string_view ByteSource::read_token() {
  skip_whitespace();
  std::string_view text = peek_bytes();
  std::size_t token_size = 0;
  for (; token_size < text.size(); text = peek_bytes(token_size + 1)) {
    while (token_size < text.size() && !is_space(text[token_size])) ++token_size;
    if (token_size > kMaxNameBytes) {
      throw_error(quote_text(text) + " exceeds the limit of " + std::to_string(kMaxNameBytes) +
                  " bytes per token");
    }
    if (token_size < text.size()) break;
  }
  skip_bytes(token_size);
  return text.substr(0, token_size);
}

std::string_view ByteSource::require_token(std::string_view description) {
  const std::uint64_t previous_line = line_number_;
  const std::string_view token = read_token();
  if (token.empty())
    throw_error_at_line(previous_line,
                        "the file ends before " + std::string(description) + "; it is truncated");
  return token;
}

std::uint64_t ByteSource::read_unsigned_integer(std::string_view description) {
  const std::string_view token = require_token(description);
  const auto number = parse_number<std::uint64_t>(token);
  if (!number) throw_unexpected_token(description, token);
  return *number;
}

void ByteSource::throw_unexpected_token(std::string_view description,
                                        std::string_view token) const {
  throw_error("expected " + std::string(description) + ", but found " + quote_text(token));
}

std::uint64_t ByteSource::skip_line() {
  std::uint64_t length = 0;
  for (std::string_view text = peek_bytes(); !text.empty(); text = peek_bytes()) {
    const std::size_t end = find_line_end(text);
    length += end;
    skip_bytes(end);
    if (end == text.size()) continue;
    skip_bytes(text[end] == '\r' && peek_bytes(2).starts_with("\r\n") ? 2 : 1, 1);
    break;
  }
  return length;
}

std::optional<std::uint64_t> ByteSource::get_remaining_size() const {
  if (!size_ || *size_ < get_offset()) return std::nullopt;
  return *size_ - get_offset();
}

std::optional<double> ByteSource::get_progress_fraction() const {
  const std::optional<std::uint64_t> size = compressed_source_ ? compressed_source_->size_ : size_;
  if (!size || *size == 0) return std::nullopt;
  return static_cast<double>(get_file_offset()) / static_cast<double>(*size);
}

void ByteSource::throw_error_at_line(std::uint64_t line, std::string_view message) const {
  throw Error(name_ + (line == 0 ? "" : ":" + std::to_string(line)) + ": " + std::string(message));
}

std::size_t find_line_end(std::string_view text) {
  // Search block by block, so that the search for a terminator that the file never uses is bounded.
  constexpr std::size_t kBlockSize = 1024;
  for (std::size_t block_offset = 0; block_offset < text.size(); block_offset += kBlockSize) {
    const std::string_view block = text.substr(block_offset, kBlockSize);
    const std::size_t line_feed_index = block.find('\n');
    const std::size_t end = std::min(line_feed_index, block.substr(0, line_feed_index).find('\r'));
    if (end != std::string_view::npos) return block_offset + end;
  }
  return text.size();
}

}  // namespace vitgen
