#include "runtime/io/table_header.hpp"

#include <algorithm>
#include <vector>

#include "runtime/core/field_values.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

class HeaderFinder {
 public:
  HeaderFinder(const TableSample& sample, const Encoding& encoding)
      : rows_(sample.rows),
        width_(sample.width),
        encoding_(encoding),
        alphabet_(*encoding.alphabet) {
    const SampleRows tail = rows_.subspan(rows_.size() / 2);
    for (std::size_t column = 0; column < width_; ++column) {
      std::ptrdiff_t balance = 0;
      for (const SampleRow& row : tail) {
        const std::string_view cell = row.get_cell(column);
        balance += is_value(cell) ? 2 : is_missing_marker(cell) ? 0 : -1;
      }
      if (balance > 0) value_columns_.push_back(column);
    }
  }

  [[nodiscard]] TableHeader find_header() const {
    if (const auto row = find_row_with_requested_names()) return {row, *row + 1};
    const auto first_value_row = static_cast<std::size_t>(
        std::ranges::find_if(rows_, [&](const SampleRow& row) { return has_value(row); }) -
        rows_.begin());
    std::size_t title_count = 0;
    for (std::size_t index = 0; index < first_value_row; ++index) {
      if (is_name_row(index, first_value_row))
        return {index, index + 1, !is_proven_name_row(index)};
      if (is_title_row(rows_[index])) title_count = index + 1;
      if (title_count <= index && rows_[index].cells.size() != width_) break;
    }
    if (title_count == rows_.size()) return {.first_data_row = title_count};
    if (encoding_.options.has_header == true || has_index_corner(title_count))
      return {title_count, title_count + 1};
    return find_numbered_header(title_count);
  }

 private:
  [[nodiscard]] bool is_value(std::string_view cell) const {
    return is_number_cell(cell) ||
           (!encoding_.reads_scores() && !cell.empty() && alphabet_.find_code(cell));
  }

  /// R names a vector's column `x`, which is also a letter of DNA and protein.
  [[nodiscard]] bool is_default_r_name(std::string_view cell) const {
    return cell == "x" && alphabet_.get_kind() != Alphabet::Kind::plain;
  }

  [[nodiscard]] bool is_name(std::string_view cell) const {
    return (is_name_cell(cell) && !is_value(cell)) || is_default_r_name(cell);
  }

  [[nodiscard]] bool has_value(const SampleRow& row) const {
    return row.cells.size() == width_ &&
           std::ranges::any_of(value_columns_, [&](std::size_t column) {
             return is_value(row.cells[column]) && !is_default_r_name(row.cells[column]);
           });
  }

  [[nodiscard]] std::optional<std::size_t> find_row_with_requested_names() const {
    const InputOptions& options = encoding_.options;
    std::vector<std::string> names =
        options.columns.empty() ? encoding_.column_names : options.columns;
    if (options.group_by) names.push_back(*options.group_by);
    std::erase_if(names, is_number_cell);
    // A few names identify the row, and each costs a linear search.
    names.resize(std::min<std::size_t>(names.size(), 16));
    for (std::size_t index = 0; index < rows_.size() && !names.empty(); ++index) {
      const std::vector<std::string>& cells = rows_[index].cells;
      if (cells.size() + 1 >= width_ && std::ranges::all_of(names, [&](const std::string& name) {
            return find_column_name(cells, name).has_value();
          }))
        return index;
    }
    return std::nullopt;
  }

  /// Whether row `index` names every column of values. The first column may be an unnamed index.
  [[nodiscard]] bool is_name_row(std::size_t index, std::size_t first_value_row) const {
    const SampleRow& row = rows_[index];
    if (width_ == 1) {
      // A title differs from a column name by its spaces or by the empty line below it.
      const bool is_title = index + 1 < first_value_row && is_title_row(row) &&
                            (row.cells[0].find(' ') != std::string::npos ||
                             rows_[index + 1].preceding_empty_count > 0);
      return is_name(row.cells[0]) && !is_title;
    }
    const std::size_t size = row.cells.size();
    // R omits the header's cell above the row names, and NumPy starts its header with `#`.
    const bool is_short =
        size + 1 == width_ && index + 1 == first_value_row && !row.cells[0].starts_with('#') &&
        (size > 1 ||
         rows_[index + 1 < rows_.size() ? index + 1 : index].preceding_empty_count == 0);
    const bool is_comment =
        size == width_ + 1 && row.cells[0] == "#" && index + 1 == first_value_row;
    if (is_short || is_comment)
      return std::all_of(row.cells.begin() + (is_comment ? 1 : 0), row.cells.end(), is_name_cell) &&
             (is_comment || size > 1 || is_counting_column(rows_.subspan(index + 1), 0));
    return size == width_ &&
           std::ranges::count_if(row.cells, is_name_cell) > (row.cells[0].empty() ? 0 : 1) &&
           std::ranges::all_of(value_columns_, [&](std::size_t column) {
             return is_name(row.cells[column]) || (column == 0 && row.cells[0].empty());
           });
  }

  [[nodiscard]] bool is_title_row(const SampleRow& row) const {
    const auto first = std::ranges::find_if_not(row.cells, &std::string::empty);
    if (first->starts_with('#')) return true;
    if (!is_name(*first)) return false;
    if (width_ == 1) return encoding_.reads_scores() || alphabet_.has_numeric_symbols();
    return row.cells.size() != width_ ||
           std::ranges::count(value_columns_, static_cast<std::size_t>(first - row.cells.begin())) >
               0;
  }

  /// Whether some name of row `index` differs in type from the values below it.
  [[nodiscard]] bool is_proven_name_row(std::size_t index) const {
    const SampleRow& header = rows_[index];
    const SampleRows data = rows_.subspan(index + 1);
    if (encoding_.options.has_header == true || header.cells.size() != width_ || data.empty())
      return true;
    return std::ranges::any_of(value_columns_, [&](std::size_t column) {
      const std::string& name = header.cells[column];
      const auto is_any_cell = [&](const auto& predicate) {
        return std::ranges::any_of(
            data, [&](const SampleRow& row) { return predicate(row.get_cell(column)); });
      };
      if (width_ == 1 &&
          is_any_cell([&](std::string_view cell) { return equals_ignoring_case(cell, name); }))
        return false;
      if (is_any_cell(is_number_cell)) return true;
      if (!alphabet_.has_single_character_symbols()) return false;
      // A run of symbols, such as ACGT, may be a sequence.
      return std::ranges::any_of(name,
                                 [&](char c) {
                                   return name.size() > 1 && is_lower(c) &&
                                          !alphabet_.find_letter_code(c);
                                 }) ||
             (name.size() > 1 && std::ranges::any_of(name, is_lower) &&
              !is_any_cell(
                  [](std::string_view cell) { return cell.size() == 1 && is_lower(cell[0]); }));
    });
  }

  /// Whether the cells of `row` from `first_column` on are 0, 1, 2..., pandas' default names.
  [[nodiscard]] static bool has_default_names(const SampleRow& row, std::size_t first_column) {
    for (std::size_t column = first_column; column < row.cells.size(); ++column) {
      if (row.cells[column] != std::to_string(column - first_column)) return false;
    }
    return true;
  }

  /// Whether row `index` has pandas' default names, after the name of an index column.
  [[nodiscard]] bool has_index_corner(std::size_t index) const {
    const SampleRow& row = rows_[index];
    const SampleRows data = rows_.subspan(index + 1);
    if (width_ < 2 || data.empty() || !has_default_names(row, 1)) return false;
    const bool is_value_column = !value_columns_.empty() && value_columns_[0] == 0;
    if (is_name(row.cells[0])) return is_value_column;
    if (!row.cells[0].empty()) return false;
    const auto get_label = [](const SampleRow& other) { return parse_real(other.cells[0]); };
    const bool is_increasing =
        std::ranges::adjacent_find(data, std::greater_equal{}, get_label) == data.end();
    return !is_value_column || (is_increasing && (data.size() > 2 || is_counting_column(data, 0)));
  }

  /// Treats a first row of 0, 1, 2... as pandas' header, depending on the rows below it.
  [[nodiscard]] TableHeader find_numbered_header(std::size_t index) const {
    const SampleRows data = rows_.subspan(index + 1);
    if (data.empty() || rows_[index].cells.size() != width_ || !has_default_names(rows_[index], 0))
      return {.first_data_row = index};
    bool has_integer = false;
    bool has_whole_float = false;
    for (const SampleRow& row : data) {
      for (const std::string& cell : row.cells) {
        has_integer |= parse_number<std::int64_t>(cell).has_value();
        has_whole_float |= cell.ends_with(".0");
      }
    }
    if (!has_integer)
      return {index, index + 1,
              !has_whole_float && width_ < 3 &&
                  (encoding_.reads_scores() || value_columns_.empty() ||
                   is_number_cell(data[0].cells[0]))};
    const bool is_data = width_ == 1 || (width_ == 2 && data.size() > 1 &&
                                         is_counting_column(rows_.subspan(index), 0));
    return is_data ? TableHeader{.first_data_row = index} : TableHeader{index, index + 1, true};
  }

  SampleRows rows_;
  std::size_t width_;
  const Encoding& encoding_;
  const Alphabet& alphabet_;
  /// The columns that hold numbers or symbols in the last rows of the sample.
  std::vector<std::size_t> value_columns_;
};

}  // namespace

TableHeader find_table_header(const TableSample& sample, const Encoding& encoding) {
  if (encoding.options.has_header == false) return {};
  return HeaderFinder(sample, encoding).find_header();
}

std::optional<std::size_t> find_column_name(std::span<const std::string> names,
                                            std::string_view name) {
  auto match = std::ranges::find(names, name);
  if (match == names.end()) {
    match = std::ranges::find_if(names, [&](std::string_view other) {
      if (other.starts_with('#')) other.remove_prefix(1);
      return equals_ignoring_case(trim_white_space(other), name);
    });
  }
  if (match == names.end()) return std::nullopt;
  return match - names.begin();
}

bool is_name_cell(std::string_view cell) {
  const auto is_letter = [](char c) {
    return is_lower(to_lower(c)) || static_cast<unsigned char>(c) >= 0xC3;
  };
  const bool is_spreadsheet_error =
      cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'));
  return std::ranges::any_of(cell, is_letter) && !is_digit(cell[0]) && !is_number_cell(cell) &&
         !is_missing_marker(cell) && !is_spreadsheet_error;
}

std::string format_ambiguous_header_error(std::string_view first_cell) {
  return "the line that starts with " + quote_text(first_cell) +
         " may be a header or data; pass --header yes to skip it, or --header no to read it";
}

}  // namespace vitgen
