#include "runtime/io/row_reader.hpp"

#include <csv.h>

#include <algorithm>
#include <new>

#include "runtime/io/encoding.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// Parses one row with libcsv, which implements the quoting rules of RFC 4180.
class QuotedRowParser {
 public:
  QuotedRowParser(char delimiter, std::vector<std::string>& cells)
      : cells_(cells), merges_delimiters_(delimiter == ' ') {
    if (csv_init(&parser_, CSV_STRICT | CSV_EMPTY_IS_NULL) != 0) throw std::bad_alloc();
    // No text has this delimiter, so a table with one column has one cell in each row.
    csv_set_delim(&parser_, delimiter == kNoDelimiter ? '\0' : delimiter);
    csv_set_blk_size(&parser_, 4096);
  }
  QuotedRowParser(const QuotedRowParser&) = delete;
  QuotedRowParser& operator=(const QuotedRowParser&) = delete;
  ~QuotedRowParser() { csv_free(&parser_); }

  /// Returns false if a quote in `text` is invalid.
  bool parse_text(std::string_view text) {
    return csv_parse(&parser_, text.data(), text.size(), append_cell, end_row, this) == text.size();
  }
  [[nodiscard]] bool is_complete() const { return is_complete_; }
  [[nodiscard]] std::size_t get_cell_capacity() { return csv_get_buffer_size(&parser_); }

 private:
  static void append_cell(void* text, std::size_t size, void* context) {
    auto& self = *static_cast<QuotedRowParser*>(context);
    if (text != nullptr) {
      self.cells_.emplace_back(static_cast<const char*>(text), size);
    } else if (!self.merges_delimiters_) {
      self.cells_.emplace_back();
    }
  }
  static void end_row(int /*terminator*/, void* context) {
    static_cast<QuotedRowParser*>(context)->is_complete_ = true;
  }

  csv_parser parser_{};
  std::vector<std::string>& cells_;
  bool merges_delimiters_;
  bool is_complete_ = false;
};

}  // namespace

RowReader::RowReader(ByteSource& source, char delimiter)
    : source_(source), delimiter_(delimiter), cells_(16) {
  classes_[' '] = classes_['\t'] =
      delimiter == ' ' ? CharacterClass::terminator : CharacterClass::padding;
  classes_['\n'] = classes_['\r'] = CharacterClass::terminator;
  classes_[static_cast<unsigned char>(delimiter)] = CharacterClass::terminator;
}

/// Splits the first line of `text` without copying it, and returns a pointer to the line's end.
/// Returns null if a quoted cell has anything but plain text in it or after it.
const char* RowReader::split_line(std::string_view text) {
  const char* cursor = text.data();
  const char* const end = cursor + text.size();
  std::size_t count = 0;
  has_quotes_ = false;
  for (;; ++cursor) {
    while (cursor != end && is_padding(*cursor)) ++cursor;
    if (delimiter_ == ' ' && count > 0 && (cursor == end || is_line_end(*cursor))) break;
    const char* cell_begin = cursor;
    const char* cell_end = nullptr;
    if (cursor != end && *cursor == '"') {
      has_quotes_ = true;
      cell_begin = ++cursor;
      while (cursor != end && *cursor != '"' && !is_line_end(*cursor)) ++cursor;
      if (cursor == end) break;
      cell_end = cursor++;
      if (*cell_end != '"' || (cursor != end && get_class(*cursor) != CharacterClass::terminator))
        return nullptr;
    } else {
      while (cursor != end && get_class(*cursor) != CharacterClass::terminator) ++cursor;
      cell_end = cursor;
      while (cell_end != cell_begin && get_class(cell_end[-1]) == CharacterClass::padding)
        --cell_end;
    }
    if (count == cells_.size()) [[unlikely]] {
      if (count > kMaxColumnCount)
        source_.throw_error("the row has more than " + std::to_string(kMaxColumnCount) + " cells");
      cells_.resize(std::min<std::size_t>(2 * count, kMaxColumnCount + 1));
    }
    cells_[count++] = {cell_begin, cell_end};
    if (cursor == end || is_line_end(*cursor)) break;
  }
  cell_count_ = count;
  return cursor;
}

bool RowReader::read_row() {
  line_number_ = source_.get_line_number();
  for (std::string_view text = source_.peek_bytes(); !text.empty();) {
    const char* const line_end = split_line(text);
    if (line_end == nullptr) {
      read_quoted_row();
      return true;
    }
    const auto size = static_cast<std::size_t>(line_end - text.data());
    if (size < text.size() && (*line_end == '\n' || size + 1 < text.size())) [[likely]] {
      source_.skip_bytes(size + (*line_end == '\r' && line_end[1] == '\n' ? 2 : 1), 1);
      return true;
    }
    if (size > kMaxRowBytes) source_.throw_error("the row is longer than 256 MB");
    // The row may continue. Doubling a long row keeps the total time linear.
    const std::size_t old_size = text.size();
    text = source_.peek_bytes(old_size + (old_size < kMaxNameBytes ? 1 : old_size));
    if (text.size() > old_size) continue;
    // The file ends here, and peeking has moved the bytes.
    if (text.find('"') != std::string_view::npos && has_quotes_) {
      read_quoted_row();
    } else {
      split_line(text);
      source_.skip_bytes(text.size(), text.size() - size);
    }
    return true;
  }
  return false;
}

void RowReader::read_quoted_row() {
  constexpr std::size_t kMaxCellBytes = std::size_t{1} << 20;
  const std::uint64_t first_offset = source_.get_offset();
  unquoted_cells_.clear();
  QuotedRowParser parser(delimiter_, unquoted_cells_);
  while (!parser.is_complete()) {
    const std::string_view text = source_.peek_bytes();
    const std::size_t size = find_line_end(text);
    if (!parser.parse_text(text.substr(0, size))) {
      source_.throw_error_at_line(
          line_number_,
          "invalid quoting; enclose the whole cell in quotes, and double each quote in it");
    }
    source_.skip_bytes(size);
    if (size < text.size() || text.empty()) {
      const bool is_at_end = text.empty();
      source_.skip_line();
      parser.parse_text("\n");
      if (is_at_end && !parser.is_complete())
        source_.throw_error_at_line(line_number_, "a quoted cell has no closing quote");
    }
    if (parser.get_cell_capacity() > kMaxCellBytes ||
        source_.get_offset() - first_offset > kMaxRowBytes ||
        unquoted_cells_.size() > kMaxColumnCount)
      source_.throw_error_at_line(line_number_, "the row is too long; check for an unclosed quote");
  }
  cell_count_ = unquoted_cells_.size();
  cells_.resize(std::max(cells_.size(), cell_count_));
  std::ranges::copy(unquoted_cells_, cells_.begin());
}

}  // namespace vitgen
