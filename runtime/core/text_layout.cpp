#include "runtime/core/text_layout.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/core/field_values.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

/// Calls `callback` with each nonempty part of `text` between characters that are `is_boundary`.
template <class Predicate, class Callback>
void for_each_part(std::string_view text, const Predicate& is_boundary, const Callback& callback) {
  while (!text.empty()) {
    const std::size_t size = std::ranges::find_if(text, is_boundary) - text.begin();
    if (size > 0) callback(text.substr(0, size));
    text.remove_prefix(std::min(size + 1, text.size()));
  }
}

template <class Callback>
void for_each_line(const Alphabet& alphabet, std::string_view text, const Callback& callback) {
  for_each_part(
      text, [&](char c) { return (c == '\n' || c == '\r') && alphabet.is_separator(c); }, callback);
}

/// Whether the first field of `sample` that is not missing data starts with a digit.
bool starts_with_number(const Alphabet& alphabet, std::string_view sample) {
  const auto is_boundary = [&](char c) {
    return alphabet.is_separator(c) || c == '"' || c == '\'';
  };
  while (!sample.empty() && !is_digit(sample[0])) {
    const std::size_t size = std::ranges::find_if(sample, is_boundary) - sample.begin();
    if (const auto field = sample.substr(0, size); !is_missing_marker(field) && field != "-1")
      return false;
    sample.remove_prefix(std::min(size + 1, sample.size()));
  }
  return !sample.empty();
}

bool is_whole_number_with_comma(std::string_view cell) {
  const std::optional<double> number = parse_real(cell, ',');
  return number && *number == std::floor(*number) && !cell.starts_with(',') && !cell.ends_with(',');
}

/// Whether semicolons or tabs delimit the fields, and every comma lies inside a number such as 1,0.
bool has_decimal_commas(std::string_view sample) {
  if (sample.find(',') == std::string_view::npos) return false;
  bool has_delimiter = false;
  bool are_all_numbers = true;
  for_each_part(
      sample, [](char c) { return c == '\n' || c == '\r'; },
      [&](std::string_view line) {
        has_delimiter |= trim_white_space(line).find_first_of(";\t") != std::string_view::npos;
        for_each_part(
            line, [](char c) { return c == ';' || c == '\t' || c == '"'; },
            [&](std::string_view cell) {
              const bool is_at_sample_end =
                  cell.data() + cell.size() == sample.data() + sample.size();
              if (cell.find(',') != std::string_view::npos && !is_at_sample_end)
                are_all_numbers &= is_whole_number_with_comma(trim_white_space(cell));
            });
      });
  return has_delimiter && are_all_numbers;
}

struct FieldCounts {
  /// Fields that can only be one step, and fields that are runs of symbols.
  std::size_t step_count = 0;
  std::size_t run_count = 0;
  /// Fields that are one character or one symbol.
  std::size_t single_count = 0;
  /// Whether a line has two fields, and whether a single symbol precedes another field.
  bool has_separated_line = false;
  bool has_inner_single = false;
  /// Whether a single symbol precedes another line, as it never does in wrapped text.
  bool has_single_before_line = false;
  /// Whether a field is one step as a whole, but not character by character: `1.0` or `NA`.
  bool has_multicharacter_step = false;
  bool are_lines_quoted = true;
};

FieldCounts count_fields(const Alphabet& alphabet, const FieldEncoder& encoder,
                         const FieldStyle& style, std::string_view sample) {
  FieldCounts counts;
  const auto is_separator = [&](char c) {
    return alphabet.is_separator(c) && c != style.decimal_mark;
  };
  for_each_line(alphabet, sample, [&](std::string_view line) {
    std::size_t field_count = 0;
    counts.has_single_before_line |= counts.single_count > 0;
    bool is_previous_single = false;
    for_each_part(line, is_separator, [&](std::string_view field) {
      const FieldKind kind = encoder.classify_field(field);
      const bool is_character = get_utf8_character_size(field) == field.size();
      ++(kind == FieldKind::symbol_run ? counts.run_count : counts.step_count);
      counts.has_multicharacter_step |=
          !is_character && (kind == FieldKind::symbol || kind == FieldKind::missing);
      counts.has_inner_single |= is_previous_single;
      is_previous_single = is_character || kind == FieldKind::symbol;
      counts.single_count += is_previous_single ? 1 : 0;
      ++field_count;
    });
    counts.has_separated_line |= field_count > 1 || std::ranges::any_of(line, [&](char c) {
                                   return is_separator(c) && !is_space(c);
                                 });
    counts.are_lines_quoted &= field_count == 0 || line.starts_with('"');
  });
  return counts;
}

bool should_split_characters(const Alphabet& alphabet, const FieldCounts& counts,
                             LineRole line_role) {
  const bool is_plain = alphabet.get_kind() == Alphabet::Kind::plain;
  if (counts.has_separated_line) {
    if (has_digit_symbols(alphabet)) return false;
    // Blocks of DNA and words of prose are runs. Without a single letter, `NA` is a block too.
    return counts.run_count >= counts.step_count || (!is_plain && counts.single_count == 0) ||
           (is_vocabulary(alphabet) && counts.run_count > 0);
  }
  // Each line is one field: an unseparated sequence, or one step of a column.
  const bool is_column =
      line_role == LineRole::parts_of_one_sequence && counts.has_single_before_line;
  if (is_column && (has_digit_symbols(alphabet) || counts.run_count < counts.step_count))
    return false;
  if (counts.run_count >= counts.step_count) return true;
  return counts.run_count > 0 || !counts.has_multicharacter_step ||
         (!is_plain && counts.single_count == 0);
}

/// Sets `has_cells` and `has_tab_delimiters`.
void detect_cells(const Alphabet& alphabet, const FieldEncoder& encoder, std::string_view sample,
                  TextLayout& layout) {
  const auto is_boundary = [&](char c) {
    return is_delimiter(c) && alphabet.is_separator(c) && c != layout.field_style.decimal_mark;
  };
  if (std::ranges::none_of(sample, is_boundary)) return;
  std::size_t cell_count = 0;
  std::size_t step_count = 0;
  for_each_line(alphabet, sample, [&](std::string_view line) {
    line = trim_white_space(line);
    if (std::ranges::none_of(line, is_boundary)) return;
    layout.has_tab_delimiters |=
        line.find('\t') != std::string_view::npos &&
        std::ranges::none_of(line, [&](char c) { return c != '\t' && is_boundary(c); });
    for_each_part(line, is_boundary, [&](std::string_view cell) {
      cell = trim_white_space(cell);
      ++cell_count;
      step_count += std::ranges::none_of(cell, is_space) || encoder.find_code(cell) ? 1 : 0;
    });
  });
  layout.has_cells = 2 * step_count > cell_count && alphabet.is_separator(' ');
}

bool has_trailing_delimiters(const Alphabet& alphabet, std::string_view sample) {
  std::size_t line_count = 0;
  bool has_other_line = false;
  // The sample may end inside its last line.
  for_each_line(alphabet, sample, [&](std::string_view line) {
    const bool has_delimiter = is_delimiter(line.back()) && alphabet.is_separator(line.back());
    line_count += has_delimiter ? 1 : 0;
    has_other_line |= !has_delimiter && line.data() + line.size() != sample.data() + sample.size();
  });
  return line_count > 1 && !has_other_line;
}

}  // namespace

TextLayout detect_text_layout(const Alphabet& alphabet, const TextOptions& options,
                              std::string_view sample, LineRole line_role) {
  TextLayout layout;
  FieldStyle& style = layout.field_style;
  style.has_symbol_indices =
      alphabet.get_kind() != Alphabet::Kind::plain && starts_with_number(alphabet, sample);
  if (options.split != Split::characters &&
      (style.has_symbol_indices || alphabet.has_numeric_symbols()) && has_decimal_commas(sample))
    style.decimal_mark = ',';
  const FieldEncoder encoder(alphabet, options, style);
  if (alphabet.has_single_character_symbols()) {
    const FieldCounts counts = count_fields(alphabet, encoder, style, sample);
    style.has_one_symbol_per_field =
        counts.has_inner_single || counts.single_count >= counts.run_count;
    layout.splits_characters =
        options.split == Split::automatic
            ? !style.has_symbol_indices && should_split_characters(alphabet, counts, line_role)
            : options.split == Split::characters;
    layout.has_quoted_lines = counts.are_lines_quoted && !alphabet.find_letter_code('"');
  }
  if (!layout.splits_characters) detect_cells(alphabet, encoder, sample, layout);
  layout.has_trailing_delimiters =
      line_role == LineRole::separate_sequences && has_trailing_delimiters(alphabet, sample);
  return layout;
}

}  // namespace vitgen
