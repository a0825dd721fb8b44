// Reads CSV, TSV and space-separated tables, in which each row is one step.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <utility>

#include "runtime/core/field_values.hpp"
#include "runtime/io/readers.hpp"
#include "runtime/io/row_reader.hpp"
#include "runtime/io/table_layout.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

constexpr double kMissingFeature = std::numeric_limits<double>::quiet_NaN();

constexpr Symbol kNoCode = ~Symbol{0};

/// The fast path of `parse_real`. Returns NaN for a cell that it does not handle.
///
/// A decimal with at most 15 digits is m / 10^k, where both m and 10^k are exact in float64, so one
/// division gives the correctly rounded value.
double parse_plain_number(std::string_view cell, char decimal_mark) {
  constexpr std::size_t kMaxExactDigitCount = 15;
  static constexpr std::array<double, kMaxExactDigitCount + 1> kPowersOfTen{
      1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (cell.size() == 1 && is_digit(cell[0])) return cell[0] - '0';
  const char* const end = cell.data() + cell.size();
  if (!cell.empty() && cell.size() <= kMaxExactDigitCount) {
    const bool is_negative = cell[0] == '-';
    const char* cursor = cell.data() + (is_negative ? 1 : 0);
    std::int64_t mantissa = 0;
    const auto append_digits = [&] {
      const char* const begin = cursor;
      for (; cursor != end && is_digit(*cursor); ++cursor)
        mantissa = (10 * mantissa) + (*cursor - '0');
      return static_cast<std::size_t>(cursor - begin);
    };
    const std::size_t integer_size = append_digits();
    std::size_t fraction_size = 0;
    if (cursor != end && *cursor == decimal_mark) {
      ++cursor;
      fraction_size = append_digits();
    }
    if (cursor == end && integer_size > 0)
      return std::copysign(static_cast<double>(mantissa) / kPowersOfTen[fraction_size],
                           0.5 - is_negative);
  }
  double value = kMissingFeature;
  const char* const first = cell.data();
  if (decimal_mark != '.' || std::from_chars(first, end, value).ptr != end) return kMissingFeature;
  return value;
}

bool is_summary_label(std::string_view cell) {
  constexpr std::array<std::string_view, 6> kLabels{"total", "totals", "grand total",
                                                    "sum",   "mean",   "average"};
  if (cell.size() < 3 || is_digit(cell[0]) || is_digit(cell.back())) return false;
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return std::ranges::any_of(
      kLabels, [&](std::string_view label) { return equals_ignoring_case(cell, label); });
}

class TableReader final : public RecordReader {
 public:
  TableReader(ByteSource source, const Encoding& encoding)
      : RecordReader(std::move(source)),
        encoding_(encoding),
        layout_(detect_table_layout(source_, encoding_)),
        rows_(source_, layout_.delimiter),
        has_label_column_(encoding.reads_scores() && std::ranges::count(layout_.columns, 0) == 0) {
    step_bytes_ = encoding.get_step_bytes();
    has_letter_lines_ =
        layout_.delimiter == kNoDelimiter && step_bytes_ == 1 && !layout_.group_column;
    for (std::size_t byte = 0; byte < letter_codes_.size(); ++byte)
      letter_codes_[byte] =
          encoding.alphabet->find_letter_code(static_cast<char>(byte)).value_or(kNoCode);
    while (source_.get_line_number() < layout_.first_data_line && rows_.read_row()) {
    }
    read_data_row();
    // Blank lines above the data are spacing.
    if (layout_.empty_rows == EmptyRows::automatic && layout_.first_data_line == 0)
      empty_row_count_ = 0;
  }

 private:
  bool start_record() override {
    if (!has_row_) return false;
    if (layout_.group_column) {
      empty_row_count_ = 0;
      group_ = rows_.get_cells()[*layout_.group_column];
      if (group_.empty() || group_.size() > kMaxNameBytes) {
        source_.throw_error_at_line(
            rows_.get_line_number(),
            "--group-by: " + layout_.format_column(*layout_.group_column) +
                (group_.empty() ? " is empty; give every row its sequence's name"
                                : " is too long for a name"));
      }
      name_ = group_;
      std::ranges::replace_if(name_, [](char c) { return c != ' ' && is_space(c); }, '_');
    }
    return true;
  }

  std::size_t read_available_steps(std::byte* steps, std::size_t capacity) override {
    std::size_t count = 0;
    for (; count < capacity && is_row_in_record(); ++count) {
      if (empty_row_count_ > 0) [[unlikely]] {
        store_missing_step(steps, count);
        --empty_row_count_;
        continue;
      }
      if (layout_.symbol_encoder) {
        store_observation_code(steps, step_bytes_, count, encode_symbol(length_ + count));
        if (has_letter_lines_) count += read_letter_lines(steps + count + 1, capacity - count - 1);
      } else {
        store_numbers(steps + (count * step_bytes_));
      }
      read_data_row();
    }
    if (!is_row_in_record()) end_record();
    return count;
  }

  /// The fast path for a single column: reads the following lines that are one letter.
  std::size_t read_letter_lines(std::byte* steps, std::size_t capacity) {
    const std::string_view text = source_.peek_bytes();
    const std::size_t line_size = text.size() > 2 && text[1] == '\r' ? 3 : 2;
    const std::size_t max_count = std::min(capacity, text.size() / line_size);
    std::size_t count = 0;
    for (const char* line = text.data(); count < max_count; ++count, line += line_size) {
      const Symbol code = letter_codes_[static_cast<unsigned char>(line[0])];
      if (code == kNoCode || line[0] <= '"' || line[line_size - 1] != '\n' ||
          (line_size == 3 && line[1] != '\r'))
        break;
      steps[count] = static_cast<std::byte>(code);
    }
    source_.skip_bytes(count * line_size, count);
    return count;
  }

  [[nodiscard]] bool is_row_in_record() const {
    return has_row_ &&
           (!layout_.group_column || rows_.get_cells()[*layout_.group_column] == group_);
  }

  /// Advances to the next row that has text, and counts the rows before it that may be steps.
  void read_data_row() {
    while ((has_row_ = rows_.read_row())) {
      const auto cells = rows_.get_cells();
      if (!cells[0].empty() || !std::ranges::all_of(cells, &std::string_view::empty)) [[likely]] {
        if (cells.size() != layout_.width) [[unlikely]]
          check_row_width(cells);
        if (has_label_column_)
          summary_row_count_ = is_summary_label(cells[0]) ? summary_row_count_ + 1 : 0;
        last_data_line_ = rows_.get_line_number();
        return;
      }
      // pandas writes a missing value of a single column as "", which is a step even at the end.
      if (layout_.width == 1 && !rows_.is_blank() && cells.size() == 1 &&
          encoding_.options.empty_rows != EmptyRows::skip)
        return;
      if (layout_.empty_rows == EmptyRows::skip ||
          (rows_.is_blank() && (layout_.width > 1 || last_data_line_ == 0)))
        continue;
      if (empty_row_count_++ == 0) empty_row_line_ = rows_.get_line_number();
    }
    if (summary_row_count_ == 1)
      source_.throw_error_at_line(last_data_line_,
                                  "the last row is a total or an average, not a step; remove it");
  }

  void check_row_width(std::span<const std::string_view> cells) const {
    const auto surplus_cells = cells.subspan(std::min(cells.size(), layout_.width));
    if (cells.size() >= layout_.min_width &&
        std::ranges::all_of(surplus_cells, &std::string_view::empty))
      return;
    source_.throw_error_at_line(rows_.get_line_number(),
                                "the row that starts with " + quote_text(cells[0]) + " has " +
                                    std::to_string(cells.size()) +
                                    (cells.size() == 1 ? " cell" : " cells") +
                                    ", but the table's rows have " + std::to_string(layout_.width));
  }

  void store_missing_step(std::byte* steps, std::size_t index) const {
    const bool is_symbol_mapped =
        layout_.symbol_encoder && encoding_.unknown_code == encoding_.alphabet->get_missing_code();
    if (layout_.empty_rows == EmptyRows::automatic ||
        !(encoding_.reads_features || is_symbol_mapped)) {
      throw_record_error(
          empty_row_line_,
          std::string("the row has only empty cells; pass --empty-rows skip to ignore it") +
              (encoding_.reads_features
                   ? ", or --empty-rows missing to read it as a step of missing data"
               : layout_.symbol_encoder
                   ? ", or --unknown missing to read it as a step of missing data"
                   : ""));
    }
    if (is_symbol_mapped)
      store_observation_code(steps, step_bytes_, index, *encoding_.unknown_code);
    for (std::size_t column = 0; column < encoding_.column_count; ++column)
      std::memcpy(steps + (index * step_bytes_) + (column * sizeof(double)), &kMissingFeature,
                  sizeof(double));
  }

  /// Returns the code of the current row's symbol. It avoids std::optional on its fast path.
  [[nodiscard]] Symbol encode_symbol(std::uint64_t position) const {
    const std::string_view cell = rows_.get_cells()[layout_.columns[0]];
    const Symbol code =
        cell.size() == 1 ? letter_codes_[static_cast<unsigned char>(cell[0])] : kNoCode;
    return code != kNoCode ? code : encode_cell(position);
  }

  [[nodiscard, gnu::noinline]] Symbol encode_cell(std::uint64_t position) const {
    const std::size_t column = layout_.columns[0];
    const std::string_view cell = rows_.get_cells()[column];
    if (const auto code = layout_.symbol_encoder->find_code(cell)) return *code;
    if (!layout_.names.empty() && !cell.empty() && cell == layout_.names[column])
      throw_cell_error(column, "");
    if (layout_.symbol_encoder->classify_field(cell) == FieldKind::symbol_run &&
        (!is_digit(cell[0]) || cell.size() > kMaxUnknownNumberSize)) {
      throw_record_error(rows_.get_line_number(),
                         layout_.format_column(column) + " has " + quote_text(cell) +
                             ", but a table has one symbol in each row; if each row is a sequence, "
                             "pass --format text");
    }
    try {
      return layout_.symbol_encoder->encode_unknown_field(cell, position);
    } catch (const Error& error) {
      throw_record_error(rows_.get_line_number(), error.what());
    }
  }

  void store_numbers(std::byte* step) const {
    const std::string_view* const cells = rows_.get_cells().data();
    for (const std::size_t column : layout_.columns) {
      double value = parse_plain_number(cells[column], layout_.decimal_mark);
      if (!std::isfinite(value)) [[unlikely]]
        value = parse_special_value(column);
      std::memcpy(step, &value, sizeof value);
      step += sizeof value;
    }
  }

  /// Parses a cell that is not a plain finite number.
  [[nodiscard, gnu::noinline]] double parse_special_value(std::size_t column) const {
    const std::string_view cell = trim_white_space(rows_.get_cells()[column]);
    if (is_missing_marker(cell)) {
      if (encoding_.reads_features) return kMissingFeature;
      throw_cell_error(
          column,
          "log-likelihoods cannot be missing; write 0 in every column of a step without data");
    }
    const std::optional<double> number = parse_real(cell, layout_.decimal_mark);
    if (number && (std::isfinite(*number) || (*number < 0 && !encoding_.reads_features)))
      return *number;
    if (number)
      throw_cell_error(column, encoding_.reads_features ? "features must be finite or missing"
                                                        : "log-likelihoods must be finite or -inf");
    throw_cell_error(column, std::string("expected a number with a decimal ") +
                                 (layout_.decimal_mark == '.' ? "point" : "comma") +
                                 " and no thousands separator, unit or other text");
  }

  [[noreturn]] void throw_cell_error(std::size_t column, const std::string& reason) const {
    const std::string_view cell = rows_.get_cells()[column];
    const bool is_header = !cell.empty() && !layout_.names.empty() && cell == layout_.names[column];
    const bool may_be_header =
        layout_.names.empty() && length_ == 0 && rows_.get_line_number() == 1;
    throw_record_error(
        rows_.get_line_number(),
        layout_.format_column(column) + (cell.empty() ? " is empty" : " has " + quote_text(cell)) +
            "; " +
            (is_header ? "the header is repeated; pass each table as its own file" : reason) +
            (may_be_header ? "; if this row is a header, pass --header yes" : ""));
  }

  Encoding encoding_;
  TableLayout layout_;
  RowReader rows_;
  /// The code of each one-byte symbol, or kNoCode.
  std::array<Symbol, 256> letter_codes_{};
  bool has_letter_lines_ = false;
  /// Whether `rows_` holds a data row that has not been returned yet.
  bool has_row_ = false;
  std::string group_;
  /// The empty rows before the current row, and the line of the first.
  std::uint64_t empty_row_count_ = 0;
  std::uint64_t empty_row_line_ = 0;
  std::uint64_t last_data_line_ = 0;
  /// Whether the first column is not read, and the number of consecutive rows in which it has a
  /// label such as "Total".
  bool has_label_column_;
  std::uint64_t summary_row_count_ = 0;
};

}  // namespace

std::unique_ptr<RecordReader> create_table_reader(ByteSource source, const Encoding& encoding) {
  return std::make_unique<TableReader>(std::move(source), encoding);
}

}  // namespace vitgen
