#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/byte_source.hpp"

namespace vitgen {

/// The delimiter of a table that has one column.
inline constexpr char kNoDelimiter = '\n';
inline constexpr std::size_t kMaxRowBytes = std::size_t{256} << 20;

/// Splits delimited text into rows and cells. Cells have neither quotes nor surrounding spaces.
class RowReader {
 public:
  /// `source` must outlive the reader. A `delimiter` of ' ' matches any run of spaces and tabs.
  RowReader(ByteSource& source, char delimiter);

  /// Reads the next row. Returns false at end of file, and throws Error for invalid quoting.
  bool read_row();

  /// The cells of the current row, at least one. They are valid until the next `read_row`.
  [[nodiscard]] std::span<const std::string_view> get_cells() const {
    return {cells_.data(), cell_count_};
  }
  [[nodiscard]] std::uint64_t get_line_number() const { return line_number_; }
  /// Whether the current row is a line of white space, with no delimiter and no quotes.
  [[nodiscard]] bool is_blank() const {
    return cell_count_ == 1 && cells_[0].empty() && !has_quotes_;
  }

 private:
  enum class CharacterClass : std::uint8_t { text, padding, terminator };

  [[nodiscard]] CharacterClass get_class(char c) const {
    return classes_[static_cast<unsigned char>(c)];
  }
  [[nodiscard]] bool is_padding(char c) const {
    return get_class(c) == CharacterClass::padding ||
           (delimiter_ == ' ' && (c == ' ' || c == '\t'));
  }
  const char* split_line(std::string_view text);
  void read_quoted_row();

  ByteSource& source_;
  char delimiter_;
  std::array<CharacterClass, 256> classes_{};
  std::vector<std::string_view> cells_;
  std::size_t cell_count_ = 0;
  /// The storage of the cells that `read_quoted_row` returns.
  std::vector<std::string> unquoted_cells_;
  std::uint64_t line_number_ = 0;
  bool has_quotes_ = false;
};

}  // namespace vitgen
