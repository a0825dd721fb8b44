#include "runtime/io/table_layout.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string_view>

#include "runtime/core/field_values.hpp"
#include "runtime/io/file_name.hpp"
#include "runtime/io/table_header.hpp"
#include "runtime/io/table_sample.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

/// Whether `mark` in `cell` may separate thousands, as in 12,345.
bool may_separate_thousands(std::string_view cell, char mark) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const std::size_t mark_index = cell.find(mark);
  return mark_index >= 1 && mark_index <= 3 && cell.size() == mark_index + 4 && cell[0] != '0';
}

class LayoutBuilder {
 public:
  LayoutBuilder(const ByteSource& source, const TableSample& sample, const Encoding& encoding)
      : source_(source), sample_(sample), encoding_(encoding), options_(encoding.options) {}

  TableLayout build_layout() {
    layout_.delimiter = sample_.delimiter;
    layout_.width = sample_.width;
    read_header();
    if (options_.group_by) layout_.group_column = find_column(*options_.group_by, "--group-by");
    select_columns();
    is_selected_.resize(layout_.width);
    for (const std::size_t column : layout_.columns) is_selected_[column] = true;
    for (std::size_t column = 0; column < layout_.width; ++column) {
      if (!is_unused_column(column) || is_selected_[column] || column == layout_.group_column)
        layout_.min_width = column + 1;
    }
    layout_.decimal_mark = options_.decimal_mark ? *options_.decimal_mark : find_decimal_mark();
    layout_.empty_rows = options_.empty_rows == EmptyRows::automatic ? find_empty_row_meaning()
                                                                     : options_.empty_rows;
    if (!encoding_.reads_scores())
      layout_.symbol_encoder =
          create_cell_encoder(encoding_, data_, layout_.columns[0], layout_.decimal_mark);
    return layout_;
  }

 private:
  [[noreturn]] void throw_error(const std::string& message) const {
    source_.throw_error_at_line(header_line_, message);
  }

  template <class Predicate>
  [[nodiscard]] bool is_any_cell(std::size_t column, const Predicate& predicate) const {
    return std::ranges::any_of(
        data_, [&](const SampleRow& row) { return predicate(row.get_cell(column)); });
  }

  [[nodiscard]] bool has_name(std::size_t column) const {
    return !layout_.names.empty() && !layout_.names[column].empty();
  }

  /// Spreadsheets save such columns around a table.
  [[nodiscard]] bool is_unused_column(std::size_t column) const {
    return !has_name(column) &&
           !is_any_cell(column, [](std::string_view cell) { return !cell.empty(); });
  }

  void read_header() {
    const TableHeader header = find_table_header(sample_, encoding_);
    data_ = SampleRows(sample_.rows).subspan(header.first_data_row);
    if (header.first_data_row > 0)
      layout_.first_data_line = sample_.rows[header.first_data_row - 1].line_number + 1;
    if (!header.row && may_have_default_series_name())
      throw_error(format_ambiguous_header_error("0"));
    if (!header.row) return;
    const SampleRow& row = sample_.rows[*header.row];
    header_line_ = row.line_number;
    if (header.is_ambiguous && !is_invalid_as_data(row))
      throw_error(format_ambiguous_header_error(row.cells[0]));
    layout_.names = row.cells;
    if (layout_.names.size() > layout_.width && layout_.names[0] == "#")
      layout_.names.erase(layout_.names.begin());
    if (layout_.names.size() + 1 == layout_.width && !is_unused_last_column())
      layout_.names.emplace(layout_.names.begin());
    layout_.names.resize(layout_.width);
    for (std::size_t column = 0; column < layout_.width; ++column)
      columns_by_name_.emplace(layout_.names[column], column);
  }

  /// pandas writes an unnamed Series of counts to a CSV file with the header `0`.
  [[nodiscard]] bool may_have_default_series_name() const {
    return encoding_.reads_scores() && !options_.has_header && layout_.width == 1 &&
           data_.size() > 1 && data_[0].line_number == 1 && data_[0].cells[0] == "0" &&
           get_file_extension(source_.get_name()) == ".csv" &&
           !is_any_cell(
               0, [](std::string_view cell) { return cell.find('.') != std::string_view::npos; });
  }

  [[nodiscard]] bool is_unused_last_column() const {
    return !is_any_cell(layout_.width - 1, [](std::string_view cell) { return !cell.empty(); }) &&
           !is_counting_column(data_, 0);
  }

  /// Whether `row` has no symbol in any case and does not recur, so that reading it must fail.
  [[nodiscard]] bool is_invalid_as_data(const SampleRow& row) const {
    if (encoding_.reads_scores() || encoding_.unknown_code) return false;
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const std::string& name = row.cells[column];
      if (encoding_.alphabet->find_code(name) || is_number_cell(name) ||
          is_any_cell(column,
                      [&](std::string_view cell) { return equals_ignoring_case(cell, name); }))
        return false;
    }
    return true;
  }

  [[nodiscard]] std::string describe_columns() const {
    constexpr std::size_t kMaxListedCount = 12;
    if (layout_.names.empty())
      return "the table has no header and " + std::to_string(layout_.width) +
             (layout_.width == 1 ? " column" : " columns");
    std::string text = "the table's columns are ";
    for (std::size_t column = 0; column < std::min(layout_.width, kMaxListedCount); ++column)
      text += (column == 0 ? "" : ", ") + quote_text(layout_.names[column]);
    return text + (layout_.width > kMaxListedCount
                       ? "... (" + std::to_string(layout_.width) + " in all)"
                       : "");
  }

  [[nodiscard]] std::optional<std::size_t> find_named_column(const std::string& name) const {
    const auto match = columns_by_name_.find(name);
    const auto column =
        match != columns_by_name_.end() ? match->second : find_column_name(layout_.names, name);
    if (column && columns_by_name_.count(layout_.names[*column]) > 1)
      throw_error("two columns are named " + quote_text(name) +
                  "; pass the column's number instead");
    return column;
  }

  [[nodiscard]] std::size_t find_column(const std::string& name, const std::string& option) const {
    if (const auto column = find_named_column(name)) return *column;
    const std::size_t number = parse_number<std::size_t>(name).value_or(0);
    if (number >= 1 && number <= layout_.width) return number - 1;
    throw_error(option + ": there is no column " + quote_text(name) + "; " + describe_columns() +
                ", and their numbers start at 1");
  }

  /// 0 if the model accepts any number of columns.
  [[nodiscard]] std::size_t get_required_count() const {
    return encoding_.reads_scores() ? encoding_.column_count : 1;
  }

  [[nodiscard]] std::string describe_requirement() const {
    if (!encoding_.reads_scores()) return "the model reads one column of symbols";
    return "the model reads " + std::to_string(encoding_.column_count) +
           (encoding_.column_count == 1 ? " column of " : " columns of ") +
           (encoding_.reads_features ? "features" : "log-likelihoods");
  }

  void select_columns() {
    std::vector<std::size_t>& columns = layout_.columns;
    for (const std::string& name : options_.columns)
      columns.push_back(find_column(name, "--columns"));
    if (columns.empty()) select_columns_by_model_names();
    if (columns.empty()) select_data_columns();
    const std::size_t required_count = get_required_count();
    if (encoding_.allows_extra_columns && columns.size() > required_count)
      columns.resize(required_count);
    if (!columns.empty() && (required_count == 0 || columns.size() == required_count)) return;
    if (!options_.columns.empty())
      throw_error("--columns selects " + std::to_string(columns.size()) + ", but " +
                  describe_requirement());
    std::string message = describe_columns() + ", but " + describe_requirement();
    if (columns.size() > required_count) {
      message += "; select with --columns, and name a column of sequence names with --group-by";
      if (!encoding_.reads_scores())
        message +=
            "; if each row is a sequence, pass --format text, with --header yes and --index-column "
            "yes as needed";
      if (encoding_.reads_scores() && layout_.delimiter == ',' && layout_.names.empty() &&
          layout_.width == 2)
        message += "; if the commas are decimal marks, pass --decimal comma";
    }
    throw_error(message);
  }

  void select_columns_by_model_names() {
    if (std::ranges::all_of(layout_.names, [](const std::string& name) {
          return name.empty() || is_number_cell(name);
        }))
      return;
    for (const std::string& name : encoding_.column_names) {
      if (const auto column = find_named_column(name)) {
        layout_.columns.push_back(*column);
      } else if (encoding_.reads_features) {
        throw_error("there is no column for the model's feature " + quote_text(name) + "; " +
                    describe_columns() + "; rename it, or select the features with --columns");
      } else {
        layout_.columns.clear();
        return;
      }
    }
  }

  /// Whether `column` has only text that is not data, such as dates or remarks. Text that repeats
  /// in a full column may name sequences, which must not be merged silently.
  [[nodiscard]] bool is_label_column(std::size_t column) const {
    const auto is_data = [&](std::string_view cell) {
      return is_number_cell(cell) ||
             (!encoding_.reads_scores() && encoding_.alphabet->find_code(cell));
    };
    if (is_any_cell(column, is_data) || !is_any_cell(column, std::not_fn(is_missing_marker)))
      return false;
    std::set<std::string_view> labels;
    return layout_.group_column || is_any_cell(column, is_missing_marker) ||
           !is_any_cell(column, [&](std::string_view cell) { return !labels.insert(cell).second; });
  }

  /// Selects every column except the group, the index, labels and unused columns.
  void select_data_columns() {
    const bool is_unnamed_index = !layout_.names.empty() && layout_.width > 1 &&
                                  (!has_name(0) || layout_.names[0] == "Unnamed: 0");
    std::vector<std::size_t>& columns = layout_.columns;
    for (std::size_t column = options_.has_index_column.value_or(is_unnamed_index) ? 1 : 0;
         column < layout_.width; ++column) {
      if (column != layout_.group_column) columns.push_back(column);
    }
    const std::size_t required_count = get_required_count();
    const auto drop_surplus_columns = [&](const auto& predicate) {
      const auto count = static_cast<std::size_t>(std::ranges::count_if(columns, predicate));
      if (count < columns.size() && columns.size() - count >= required_count)
        std::erase_if(columns, predicate);
    };
    drop_surplus_columns([&](std::size_t column) { return is_unused_column(column); });
    drop_surplus_columns([&](std::size_t column) { return is_label_column(column); });
    if (!encoding_.reads_scores() && options_.has_index_column != false) {
      drop_surplus_columns([&](std::size_t column) {
        return data_.size() > 1 && is_counting_column(data_, column) &&
               !is_symbol_column(encoding_, data_, column);
      });
    }
    if (options_.has_index_column || is_unnamed_index || columns.size() < 2 || data_.size() < 2 ||
        !is_counting_column(data_, columns[0]))
      return;
    // A few consecutive integers are plausible data.
    constexpr std::size_t kMinIndexLength = 10;
    if (columns.size() == required_count + 1 && !encoding_.allows_extra_columns) {
      columns.erase(columns.begin());
    } else if (data_.size() >= kMinIndexLength && encoding_.reads_scores() &&
               (columns.size() == required_count || required_count == 0 ||
                encoding_.allows_extra_columns)) {
      throw_error(layout_.format_column(columns[0]) +
                  " counts the rows; pass --index-column yes to ignore it, or --index-column no to "
                  "read it as data");
    }
  }

  /// A number that cannot have a thousands separator proves the mark.
  [[nodiscard]] char find_decimal_mark() const {
    const char usual_mark = layout_.delimiter == ';' ? ',' : '.';
    const char other_mark = usual_mark == '.' ? ',' : '.';
    bool has_usual_mark = false;
    std::string_view ambiguous_cell;
    for (const SampleRow& row : data_) {
      for (const std::size_t column : layout_.columns) {
        const std::string_view cell = row.get_cell(column);
        for (const char mark : {usual_mark, other_mark}) {
          if (cell.find(mark) == std::string_view::npos || !parse_real(cell, mark)) continue;
          if (!may_separate_thousands(cell, mark)) return mark;
          has_usual_mark |= mark == usual_mark;
          if (mark == other_mark && ambiguous_cell.empty()) ambiguous_cell = cell;
        }
      }
    }
    if (ambiguous_cell.empty() || has_usual_mark) return usual_mark;
    throw_error(quote_text(ambiguous_cell) +
                " has a decimal mark or a thousands separator; pass --decimal " +
                (other_mark == ',' ? "comma" : "point") +
                ", or save the numbers without thousands separators");
  }

  [[nodiscard]] EmptyRows find_empty_row_meaning() const {
    // A step with missing values would still have its label, and scores cannot be missing.
    for (std::size_t column = 0; column < layout_.width; ++column) {
      const auto is_empty = [](std::string_view cell) { return cell.empty(); };
      if (!is_selected_[column] && !is_any_cell(column, is_empty)) return EmptyRows::skip;
    }
    const bool is_double_spaced =
        data_.size() > 2 && std::ranges::all_of(data_.subspan(1), [](const SampleRow& row) {
          return row.preceding_empty_count == 1;
        });
    if (is_double_spaced || (encoding_.reads_scores() && !encoding_.reads_features))
      return EmptyRows::skip;
    if (!encoding_.reads_scores())
      return encoding_.unknown_code == encoding_.alphabet->get_missing_code()
                 ? EmptyRows::missing
                 : EmptyRows::automatic;
    // Other missing values show whether the writer marks them with an empty cell or with text.
    bool has_empty_cell = false;
    bool has_marker = false;
    for (const std::size_t column : layout_.columns) {
      has_empty_cell |= is_any_cell(column, [](std::string_view cell) { return cell.empty(); });
      has_marker |= is_any_cell(
          column, [](std::string_view cell) { return !cell.empty() && is_missing_marker(cell); });
    }
    if (has_empty_cell) return EmptyRows::missing;
    return has_marker ? EmptyRows::skip : EmptyRows::automatic;
  }

  const ByteSource& source_;
  const TableSample& sample_;
  const Encoding& encoding_;
  const InputOptions& options_;
  TableLayout layout_;
  SampleRows data_;
  std::multimap<std::string_view, std::size_t> columns_by_name_;
  std::vector<bool> is_selected_;
  std::uint64_t header_line_ = 0;
};

}  // namespace

std::string TableLayout::format_column(std::size_t column) const {
  return "column " + (column < names.size() && !names[column].empty() ? quote_text(names[column])
                                                                      : std::to_string(column + 1));
}

TableLayout detect_table_layout(ByteSource& source, const Encoding& encoding) {
  constexpr std::size_t kMinSampleLineCount = 8;
  source.check_text_encoding();
  const std::string_view text = peek_sample_lines(source, kMinSampleLineCount);
  const TableSample sample = parse_table_sample(text, encoding);
  if (!sample.rows.empty()) return LayoutBuilder(source, sample, encoding).build_layout();
  // The reader reports any text that follows as a row of the wrong width.
  TableLayout layout;
  layout.delimiter = sample.delimiter == '\n' ? ',' : sample.delimiter;
  return layout;
}

}  // namespace vitgen
