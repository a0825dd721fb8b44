#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace vitgen {

/// The maximum size of a sequence, state or symbol name, and of any other token in a file.
inline constexpr std::size_t kMaxNameBytes = 65'536;

/// A buffered, sequential reader of a file, a pipe or memory. It decompresses gzip, zstd, xz
/// and bzip2 transparently. Every failure throws an Error that includes the file name.
class ByteSource {
 public:
  /// Writes at least one byte to its argument and returns the byte count, or 0 at end of file.
  using Producer = std::function<std::size_t(std::span<char>)>;

  /// The initial buffer size in bytes. A larger `min_size` for `peek_bytes` grows the buffer.
  static constexpr std::size_t kBufferCapacity = std::size_t{256} << 10;

  /// A `path` of `-` opens standard input.
  static ByteSource open_file(const std::string& path);
  /// `bytes` must outlive the source. Each underlying read returns at most `max_read_size` bytes,
  /// which lets tests simulate a pipe.
  static ByteSource open_memory(std::string name, std::string_view bytes,
                                std::size_t max_read_size = kBufferCapacity);

  [[nodiscard]] const std::string& get_name() const { return name_; }

  /// Returns at least `min_size` bytes, unless the file ends first, without consuming them. The
  /// view is valid until the next call to `peek_bytes`.
  std::string_view peek_bytes(std::size_t min_size = 1) {
    if (end_ - begin_ < min_size) fill_buffer(min_size);
    return {buffer_.get() + begin_, end_ - begin_};
  }
  /// Consumes `count` peeked bytes, which contain `line_count` line terminators.
  void skip_bytes(std::size_t count, std::uint64_t line_count = 0) {
    begin_ += count;
    line_number_ += line_count;
  }
  /// Fills `destination`, unless the file ends first, and returns the number of bytes read.
  std::size_t read_bytes(std::span<char> destination);

  /// Skips a UTF-8 byte-order mark (BOM), and throws for a UTF-16 one.
  void check_text_encoding();
  /// Skips a UTF-8 BOM. Concatenated files can have one at the start of any line.
  void skip_bom();
  /// Skips whitespace. Returns false at end of file.
  bool skip_whitespace();
  /// Returns the next whitespace-delimited token, or an empty view at end of file. The view is
  /// valid until the next call to `peek_bytes`.
  std::string_view read_token();
  /// Like `read_token`, but throws at end of file. `description` names the token in the message.
  std::string_view require_token(std::string_view description);
  /// Reads a token and parses it as an unsigned decimal integer.
  std::uint64_t read_unsigned_integer(std::string_view description);
  [[noreturn]] void throw_unexpected_token(std::string_view description,
                                           std::string_view token) const;
  /// Skips the rest of the line, including its LF, CRLF or CR terminator. Returns the number of
  /// bytes skipped before the terminator.
  std::uint64_t skip_line();

  /// Returns the 1-based line number of the next byte.
  [[nodiscard]] std::uint64_t get_line_number() const { return line_number_; }
  /// Returns the number of bytes consumed, after decompression.
  [[nodiscard]] std::uint64_t get_offset() const { return produced_byte_count_ - (end_ - begin_); }
  /// Returns the number of unconsumed bytes, if the size is known.
  [[nodiscard]] std::optional<std::uint64_t> get_remaining_size() const;
  /// Returns the number of bytes consumed from the file itself, before decompression.
  [[nodiscard]] std::uint64_t get_file_offset() const {
    return compressed_source_ ? compressed_source_->get_offset() : get_offset();
  }
  /// Returns `get_file_offset()` divided by the file size, if the size is known and nonzero.
  [[nodiscard]] std::optional<double> get_progress_fraction() const;

  /// Whether the end of gzip data has been reached, and other bytes follow it in the file.
  [[nodiscard]] bool has_ignored_trailing_bytes() const {
    return is_at_eof_ && compressed_source_ &&
           compressed_source_->begin_ != compressed_source_->end_;
  }

  /// Throws an Error with the text `name:line: message`.
  [[noreturn]] void throw_error(std::string_view message) const {
    throw_error_at_line(line_number_, message);
  }
  /// A `line` of 0 is omitted from the text. Use it for binary files.
  [[noreturn]] void throw_error_at_line(std::uint64_t line, std::string_view message) const;

 private:
  ByteSource(std::string name, Producer producer, std::optional<std::uint64_t> size,
             std::size_t capacity = kBufferCapacity);
  static ByteSource decompress_if_needed(ByteSource source);
  void fill_buffer(std::size_t min_size);

  std::string name_;
  std::shared_ptr<ByteSource> compressed_source_;
  Producer producer_;
  std::optional<std::uint64_t> size_;
  std::size_t capacity_;
  std::unique_ptr<char[]> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t produced_byte_count_ = 0;
  std::uint64_t line_number_ = 1;
  bool is_at_eof_ = false;
};

/// Returns the index of the first LF or CR in `text`, or `text.size()` if there is none.
std::size_t find_line_end(std::string_view text);

}  // namespace vitgen
