#include "runtime/io/table_sample.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/core/field_values.hpp"
#include "runtime/io/row_reader.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kSampleBytes = std::size_t{32} << 10;
constexpr std::size_t kMaxSampleRowCount = 500;

/// Returns the most frequent cell count in the second half of `rows`, which has no title rows.
std::size_t find_usual_width(SampleRows rows) {
  std::map<std::size_t, std::size_t> row_counts;
  std::size_t usual_width = 0;
  for (const SampleRow& row : rows.subspan(rows.size() / 2)) {
    if (++row_counts[row.cells.size()] >= row_counts[usual_width]) usual_width = row.cells.size();
  }
  return usual_width;
}

TableSample split_sample(std::string_view text, char delimiter) {
  TableSample sample{.delimiter = delimiter, .rows = {}};
  try {
    ByteSource source = ByteSource::open_memory("", text);
    RowReader reader(source, delimiter);
    std::size_t empty_count = 0;
    while (sample.rows.size() < kMaxSampleRowCount && reader.read_row()) {
      const auto cells = reader.get_cells();
      if (std::ranges::all_of(cells, &std::string_view::empty)) {
        ++empty_count;
        continue;
      }
      sample.rows.push_back(
          {{cells.begin(), cells.end()}, reader.get_line_number(), std::exchange(empty_count, 0)});
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // Invalid quoting ends the sample. If this is the table's delimiter, its reader reports that.
  }
  sample.width = find_usual_width(sample.rows);
  return sample;
}

std::size_t count_rows_of_usual_width(const TableSample& sample) {
  return std::ranges::count_if(
      sample.rows, [&](const SampleRow& row) { return row.cells.size() == sample.width; });
}

/// Whether the lines are single numbers with decimal commas rather than pairs of integers. A line
/// without a comma, such as a header or a whole number, proves that.
bool is_decimal_comma_column(const TableSample& lines) {
  const SampleRows rows = lines.rows;
  const auto is_number = [](const SampleRow& row) {
    return parse_real(row.cells[0], ',') || is_missing_marker(row.cells[0]);
  };
  const auto first_number = std::ranges::find_if(rows, is_number);
  if (!std::all_of(first_number, rows.end(), is_number) || first_number == rows.end()) return false;
  const auto lacks_comma = [](const SampleRow& row) {
    return row.cells[0].find(',') == std::string::npos;
  };
  if (first_number == rows.begin()) return std::ranges::any_of(rows, lacks_comma);
  // R writes row names, which count from 1, below a header that omits their column.
  std::size_t row_name = 0;
  const bool has_row_names = rows.end() - first_number > 2 &&
                             std::all_of(first_number, rows.end(), [&](const SampleRow& row) {
                               return row.cells[0].starts_with(std::to_string(++row_name) + ',');
                             });
  return lacks_comma(first_number[-1]) && !has_row_names;
}

}  // namespace

std::string_view peek_sample_lines(ByteSource& source, std::size_t min_line_count) {
  for (std::size_t size = kSampleBytes;; size *= 4) {
    const std::string_view text = source.peek_bytes(size).substr(0, size);
    if (text.size() < size) return text;
    const auto line_count = static_cast<std::size_t>(
        std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r')));
    if (line_count >= min_line_count || size > kMaxRowBytes)
      return text.substr(0, text.find_last_of("\r\n") + 1);
  }
}

TableSample parse_table_sample(std::string_view text, const Encoding& encoding) {
  const InputOptions& options = encoding.options;
  if (options.delimiter) return split_sample(text, *options.delimiter);
  TableSample lines = split_sample(text, kNoDelimiter);
  const bool has_symbol_lines =
      !encoding.reads_scores() && is_symbol_column(encoding, lines.rows, 0);
  if (has_symbol_lines && std::ranges::none_of(lines.rows, [&](const SampleRow& row) {
        return row.cells[0].find_first_of(",;\t") != std::string::npos &&
               !encoding.alphabet->find_code(row.cells[0]);
      }))
    return lines;
  if (encoding.reads_scores() && encoding.column_count <= 1 && !options.group_by &&
      options.decimal_mark != '.' && is_decimal_comma_column(lines))
    return lines;

  TableSample best;
  for (const char delimiter : std::string_view("\t;,| ")) {
    if (text.find(delimiter) == std::string_view::npos || delimiter == options.decimal_mark)
      continue;
    if (delimiter == ' ' && best.width > 1) break;
    TableSample candidate = split_sample(text, delimiter);
    if (candidate.width > 1 &&
        count_rows_of_usual_width(candidate) > count_rows_of_usual_width(best))
      best = std::move(candidate);
  }
  return best.width > 1 ? best : lines;
}

bool is_number_cell(std::string_view cell) { return parse_real(cell) || parse_real(cell, ','); }

bool is_counting_column(SampleRows rows, std::size_t column) {
  if (rows.empty()) return false;
  double expected_value = parse_real(rows[0].get_cell(column)) == 1 ? 1 : 0;
  return std::ranges::all_of(rows, [&](const SampleRow& row) {
    const std::string_view cell = row.get_cell(column);
    return !cell.empty() && is_digit(cell[0]) && parse_real(cell) == expected_value++;
  });
}

FieldEncoder create_cell_encoder(const Encoding& encoding, SampleRows rows, std::size_t column,
                                 char decimal_mark) {
  const auto count_cells = [&](const auto& predicate) {
    return std::ranges::count_if(
        rows, [&](const SampleRow& row) { return predicate(row.get_cell(column)); });
  };
  const Alphabet& alphabet = *encoding.alphabet;
  const bool has_symbol_indices =
      alphabet.get_kind() != Alphabet::Kind::plain &&
      count_cells(is_number_cell) >
          count_cells([&](std::string_view cell) { return alphabet.find_code(cell).has_value(); });
  return {alphabet,
          encoding.get_text_options(),
          {.has_symbol_indices = has_symbol_indices, .decimal_mark = decimal_mark}};
}

bool is_symbol_column(const Encoding& encoding, SampleRows rows, std::size_t column) {
  const FieldEncoder encoder = create_cell_encoder(encoding, rows, column);
  std::size_t symbol_count = 0;
  std::size_t missing_count = 0;
  for (const SampleRow& row : rows) {
    const std::string_view cell = row.get_cell(column);
    if (encoder.find_code(cell)) {
      ++symbol_count;
    } else if (is_missing_marker(cell)) {
      ++missing_count;
    }
  }
  return symbol_count > 0 && 2 * (symbol_count + missing_count) > rows.size();
}

}  // namespace vitgen
