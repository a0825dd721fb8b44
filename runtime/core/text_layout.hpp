#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/core/field_encoder.hpp"
#include "runtime/core/text_options.hpp"
#include "vitgen/alphabet.hpp"

namespace vitgen {

/// What the lines of a text are.
enum class LineRole : std::uint8_t { separate_sequences, parts_of_one_sequence };

/// How a text writes its symbols, as inferred from its first bytes.
struct TextLayout {
  FieldStyle field_style;
  /// Whether each character is a symbol. Otherwise each delimited field is.
  bool splits_characters = false;
  /// With `splits_characters`: whether double quotes enclose the lines and are not symbols.
  bool has_quoted_lines = false;
  /// Whether a field extends to the next comma, semicolon or tab, and so may contain spaces.
  bool has_cells = false;
  /// Whether tabs delimit fields, so that a tab at either end of a line borders an empty cell.
  bool has_tab_delimiters = false;
  /// Whether each of several lines ends with a delimiter, which then starts no empty cell.
  bool has_trailing_delimiters = false;
};

/// Infers the layout from `sample`, the start of the text.
TextLayout detect_text_layout(const Alphabet& alphabet, const TextOptions& options,
                              std::string_view sample, LineRole line_role);

/// Whether `c` is a delimiter: a separator that does not merge with an adjacent one, as spaces do.
constexpr bool is_delimiter(char c) { return c == ',' || c == ';' || c == '\t'; }

}  // namespace vitgen
