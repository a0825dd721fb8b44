#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/field_encoder.hpp"
#include "runtime/io/byte_source.hpp"
#include "runtime/io/encoding.hpp"

namespace vitgen {

/// How to read the rows of one table. Columns are 0-based.
struct TableLayout {
  char delimiter = ',';
  char decimal_mark = '.';
  /// Rows that start before this line are titles or the header.
  std::uint64_t first_data_line = 0;
  /// A row has at least `min_width` cells, and no text after the first `width`.
  std::size_t min_width = 0;
  std::size_t width = 0;
  /// The name of each column; empty if there is no header.
  std::vector<std::string> names;
  /// The columns to read, in the model's order.
  std::vector<std::size_t> columns;
  std::optional<std::size_t> group_column;
  /// `automatic` if the table does not prove either meaning.
  EmptyRows empty_rows = EmptyRows::skip;
  /// Set if the model reads symbols.
  std::optional<FieldEncoder> symbol_encoder;

  /// Formats `column` for a message, by name if it has one.
  [[nodiscard]] std::string format_column(std::size_t column) const;
};

/// Infers the layout from the first rows of `source`, and consumes only a byte-order mark. Throws
/// Error if the table lacks the model's columns or has two readings.
TableLayout detect_table_layout(ByteSource& source, const Encoding& encoding);

}  // namespace vitgen
