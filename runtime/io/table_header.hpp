#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/io/encoding.hpp"
#include "runtime/io/table_sample.hpp"

namespace vitgen {

/// The rows above a table's data: any number of title rows, then an optional header.
struct TableHeader {
  /// Indices into TableSample::rows.
  std::optional<std::size_t> row{};
  std::size_t first_data_row = 0;
  /// Whether `row` is also plausible as data.
  bool is_ambiguous = false;
};

/// Finds the header. `sample` must have at least one row.
TableHeader find_table_header(const TableSample& sample, const Encoding& encoding);

/// Returns the index of `name` in `names`, preferring an exact match to one in another case.
std::optional<std::size_t> find_column_name(std::span<const std::string> names,
                                            std::string_view name);

/// Whether `cell` has a letter and is neither a number, missing data nor a spreadsheet's error.
bool is_name_cell(std::string_view cell);

/// Formats the error message for a line that may be a header or data.
std::string format_ambiguous_header_error(std::string_view first_cell);

}  // namespace vitgen
