#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/io/byte_source.hpp"

namespace vitgen {

/// Splits the lines of a profile file into tokens, skipping blank lines and comments.
class LineTokenizer {
 public:
  explicit LineTokenizer(ByteSource source);

  /// Moves to the next line. Returns false at the end of the file.
  bool advance_line();

  /// Both return the line's next token, which is empty at its end and valid until `advance_line`.
  std::string_view read_token();
  [[nodiscard]] std::string_view peek_token() const;

  /// Returns the rest of the line, without trailing white space.
  std::string_view read_remaining_text();

  /// Consumes `prefix` and returns true if the rest of the line starts with it.
  bool consume_prefix(std::string_view prefix);

  /// Reads a finite number. `description` names it in the error message.
  double read_number(std::string_view description);
  /// Reads values of -ln p, where `*` is infinity. `description` names them, in the plural.
  void read_costs(std::span<double> costs, std::string_view description);

  [[noreturn]] void throw_parse_error(std::string_view message) const {
    source_.throw_error_at_line(line_number_, message);
  }

 private:
  void skip_whitespace();

  ByteSource source_;
  std::string_view unread_text_;
  /// The number of bytes of the current line that are known to contain no line terminator.
  std::size_t line_length_ = 0;
  std::uint64_t line_number_ = 0;
};

}  // namespace vitgen
