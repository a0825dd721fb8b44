#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/integer_reading.hpp"
#include "runtime/core/text_options.hpp"

namespace vitgen {

/// The meaning of a table row that has no text in any cell and lies between data rows.
enum class EmptyRows : std::uint8_t { automatic, skip, missing };

/// The user's description of the input files. A reader infers each unset member from the file, and
/// reports an error if the file has two readings.
struct InputOptions {
  /// The names or 1-based numbers of the columns to read, in the model's order.
  std::vector<std::string> columns{};
  /// The column whose value names the sequence of each row.
  std::optional<std::string> group_by{};
  std::optional<bool> has_header{};
  /// Whether the first field of each line is a label instead of data.
  std::optional<bool> has_index_column{};
  std::optional<char> delimiter{};
  std::optional<char> decimal_mark{};
  EmptyRows empty_rows = EmptyRows::automatic;
  Split split = Split::automatic;
  IntegerReading integers = IntegerReading::automatic;
  bool drops_gaps = false;
  OptionSyntax syntax = OptionSyntax::command_line;
};

}  // namespace vitgen
