#include "runtime/io/text_detection.hpp"

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "runtime/core/field_values.hpp"
#include "runtime/io/table_header.hpp"
#include "runtime/io/table_sample.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

/// Fewer lines than this have no shape that distinguishes a table.
constexpr std::size_t kMinRowCount = 3;

class TextInspector {
 public:
  TextInspector(const ByteSource& source, std::string_view text, const Encoding& encoding)
      : source_(source),
        encoding_(encoding),
        options_(encoding.options),
        alphabet_(*encoding.alphabet),
        encoder_(alphabet_, encoding.get_text_options()),
        sample_(parse_table_sample(text, encoding)) {}

  bool is_table() {
    if (sample_.rows.size() < 2) return false;
    const TableHeader header = find_table_header(sample_, encoding_);
    data_ = SampleRows(sample_.rows).subspan(header.first_data_row);
    const bool has_proven_header = header.row && !header.is_ambiguous;
    const bool has_named_columns =
        has_proven_header && sample_.width > 1 && !is_vocabulary(alphabet_) && !options_.has_header;
    if (is_rectangular() && (has_named_columns || has_symbol_column())) {
      if (has_proven_header && (options_.has_header != true || is_single_column()))
        return !is_explicit_text();
      if (header.row && !has_proven_header && is_plausible_header(sample_.rows[*header.row]))
        throw_error(sample_.rows[*header.row],
                    format_ambiguous_header_error(sample_.rows[*header.row].cells[0]));
    }
    if (!has_proven_header || options_.has_header != true) data_ = sample_.rows;
    if (!options_.has_header) check_first_line();
    if (is_rectangular() && data_.size() >= kMinRowCount) {
      if (sample_.width == 1) return check_single_column();
      if (sample_.width == 2 && options_.has_index_column == true)
        return is_symbol_column(encoding_, data_, 1);
      if (!options_.has_index_column && check_counting_column()) return true;
    }
    if (!options_.has_index_column) check_label_columns();
    return false;
  }

 private:
  [[noreturn]] void throw_error(const SampleRow& row, const std::string& message) const {
    source_.throw_error_at_line(row.line_number, message);
  }

  [[nodiscard]] bool is_explicit_text() const {
    return options_.has_index_column == true && sample_.width > 2;
  }

  [[nodiscard]] bool is_rectangular() const {
    return !data_.empty() && std::ranges::all_of(data_, [&](const SampleRow& row) {
      return row.cells.size() == sample_.width;
    });
  }

  [[nodiscard]] bool is_single_column() const {
    return sample_.width <= (options_.has_index_column == false ? 1 : 2);
  }

  [[nodiscard]] bool has_symbol_column() const {
    for (std::size_t column = 0; column < sample_.width; ++column) {
      if (is_symbol_column(encoding_, data_, column)) return true;
    }
    return false;
  }

  /// A short first line such as `0 1 2` is a usual sequence, and prose has unknown words.
  [[nodiscard]] bool is_plausible_header(const SampleRow& row) const {
    if (!is_number_cell(row.cells[0])) return !is_vocabulary(alphabet_) && sample_.width > 1;
    const bool are_all_symbols = std::ranges::all_of(
        row.cells, [&](const std::string& cell) { return encoder_.find_code(cell).has_value(); });
    return sample_.delimiter != ' ' &&
           sample_.width > (are_all_symbols && data_.size() < kMinRowCount ? 4 : 1);
  }

  struct TokenCounts {
    std::size_t total_count = 0;
    /// Unknown tokens that have a letter.
    std::size_t name_count = 0;
  };

  /// Counts the characters of `rows` if every symbol is one, and otherwise their words.
  [[nodiscard]] TokenCounts count_tokens(SampleRows rows) const {
    TokenCounts counts;
    for (const SampleRow& row : rows) {
      for (std::string_view text : row.cells) {
        if (encoder_.find_code(text) || is_missing_marker(text) || is_number_cell(text)) {
          ++counts.total_count;
          continue;
        }
        while (!(text = trim_white_space(text)).empty()) {
          const std::string_view token = text.substr(0, alphabet_.has_single_character_symbols()
                                                            ? get_utf8_character_size(text)
                                                            : text.find(' '));
          ++counts.total_count;
          counts.name_count += is_name_cell(token) && !encoder_.find_code(token) ? 1 : 0;
          text.remove_prefix(token.size());
        }
      }
    }
    return counts;
  }

  /// Rejects a first line of words above lines of symbols.
  void check_first_line() const {
    if (is_vocabulary(alphabet_)) return;
    const TokenCounts first = count_tokens(data_.first(1));
    const bool is_words = alphabet_.has_single_character_symbols()
                              ? first.name_count > 1 && 4 * first.name_count >= first.total_count
                              : 3 * first.name_count > 2 * first.total_count;
    if (!is_words) return;
    const TokenCounts rest = count_tokens(data_.subspan(data_.size() / 2));
    if (10 * rest.name_count <= rest.total_count)
      throw_error(data_[0], format_ambiguous_header_error(data_[0].cells[0]));
  }

  /// Whether the lines are like 9, 10, 10, 3 and the symbols are digits.
  [[nodiscard]] bool is_small_number_column() const {
    const auto [min_size, max_size] = std::ranges::minmax(
        data_ | std::views::transform([](const SampleRow& row) { return row.cells[0].size(); }));
    return has_digit_symbols(alphabet_) && min_size == 1 && max_size == 2;
  }

  [[nodiscard]] bool check_single_column() const {
    const bool has_separator = std::ranges::any_of(data_, [&](const SampleRow& row) {
      return std::ranges::any_of(row.cells[0], [&](char c) { return alphabet_.is_separator(c); }) &&
             !encoder_.find_code(row.cells[0]);
    });
    if (has_separator || (alphabet_.has_single_character_symbols() &&
                          !is_symbol_column(encoding_, data_, 0) && !is_small_number_column()))
      return false;
    if (!alphabet_.has_single_character_symbols() && !is_vocabulary(alphabet_) &&
        !has_symbol_column())
      return false;
    source_.throw_error_at_line(
        0,
        "the file has one symbol per line; pass --format table to read the column as one "
        "sequence, or --format text to read each line as a sequence" +
            std::string(data_[0].cells[0] == "0"
                            ? "; add --header yes if the first 0 is pandas' column name"
                            : ""));
  }

  /// Returns true if the first of two columns must be an index, because it leaves the alphabet.
  [[nodiscard]] bool check_counting_column() const {
    constexpr std::size_t kMinWideRowCount = 5;
    if (!is_counting_column(data_, 0)) return false;
    const FieldEncoder encoder = create_cell_encoder(encoding_, data_, sample_.width - 1);
    const bool are_all_symbols = std::ranges::all_of(
        data_, [&](const SampleRow& row) { return encoder.find_code(row.cells[0]).has_value(); });
    if (sample_.width == 2 && !are_all_symbols) return true;
    if (sample_.width > 2 && are_all_symbols && data_.size() < kMinWideRowCount) return false;
    throw_error(data_[0],
                "the first field counts the lines; pass --index-column yes if it is an index, or "
                "--index-column no if it is a symbol");
  }

  /// Rejects a column without symbols, such as names or dates, beside one with symbols.
  void check_label_columns() const {
    if (is_vocabulary(alphabet_) || sample_.width < 2) return;
    const auto has_only_labels = [&](std::size_t column) {
      const FieldEncoder encoder = create_cell_encoder(encoding_, data_, sample_.width - 1);
      return std::ranges::all_of(data_, [&](const SampleRow& row) {
        const std::string_view cell = row.get_cell(column);
        if (cell.size() < 2 || is_missing_marker(cell) || encoder.find_code(cell) ||
            cell.starts_with('-'))
          return false;
        if (!alphabet_.has_single_character_symbols())
          return cell.find(' ') == std::string_view::npos;
        return std::ranges::any_of(cell, [&](char c) {
          return (is_digit(c) || is_name_cell({&c, 1}) ||
                  (has_digit_symbols(alphabet_) && is_gap_character(c))) &&
                 !alphabet_.find_letter_code(c);
        });
      });
    };
    const std::size_t column_count =
        is_rectangular() && data_.size() >= kMinRowCount ? sample_.width : 1;
    for (std::size_t column = 0; column < column_count; ++column) {
      if (!has_only_labels(column) || (column == 0 && has_only_labels(1) && !has_symbol_column()))
        continue;
      throw_error(data_[0],
                  "field " + std::to_string(column + 1) + " of each line, such as " +
                      quote_text(data_[0].get_cell(column)) +
                      ", is not a symbol; pass --columns N to read one column as a sequence, " +
                      (column == 0 ? "--index-column yes if each line is a named sequence, " : "") +
                      "or --format text to read every field as a step");
    }
  }

  const ByteSource& source_;
  const Encoding& encoding_;
  const InputOptions& options_;
  const Alphabet& alphabet_;
  FieldEncoder encoder_;
  TableSample sample_;
  SampleRows data_;
};

}  // namespace

bool is_symbol_table(ByteSource& source, const Encoding& encoding) {
  const InputOptions& options = encoding.options;
  if (!options.columns.empty() || options.group_by) return true;
  if (options.split == Split::characters) return false;
  return TextInspector(source, peek_sample_lines(source), encoding).is_table();
}

}  // namespace vitgen
