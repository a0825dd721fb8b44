// The first rows of a table, from which its layout is inferred.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/field_encoder.hpp"
#include "runtime/io/byte_source.hpp"
#include "runtime/io/encoding.hpp"

namespace vitgen {

struct SampleRow {
  std::vector<std::string> cells;
  std::uint64_t line_number = 0;
  /// The number of rows without text between the previous sample row and this one.
  std::size_t preceding_empty_count = 0;

  /// Returns an empty cell beyond the end of the row.
  [[nodiscard]] std::string_view get_cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

using SampleRows = std::span<const SampleRow>;

struct TableSample {
  char delimiter = ',';
  /// The number of cells in most rows.
  std::size_t width = 0;
  /// The rows that have text.
  std::vector<SampleRow> rows;
};

/// Returns the complete lines in the first bytes of `source`, without consuming them. The sample is
/// extended until it has `min_line_count` lines.
std::string_view peek_sample_lines(ByteSource& source, std::size_t min_line_count = 0);

/// Splits `text` at the delimiter that gives the most rows of equal width.
TableSample parse_table_sample(std::string_view text, const Encoding& encoding);

/// Whether `cell` is a number with either decimal mark.
bool is_number_cell(std::string_view cell);

/// Whether the cells of `column` are consecutive integers that start at 0 or 1.
bool is_counting_column(SampleRows rows, std::size_t column);

/// Returns the encoder for the symbols in `cells`, which are letters or indices if the model reads
/// DNA or protein.
FieldEncoder create_cell_encoder(const Encoding& encoding, SampleRows rows, std::size_t column,
                                 char decimal_mark = '.');

/// Whether `column` has a symbol, and symbols or missing data in most of `rows`.
bool is_symbol_column(const Encoding& encoding, SampleRows rows, std::size_t column);

}  // namespace vitgen
