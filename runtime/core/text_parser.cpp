#include "runtime/core/text_parser.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/core/field_values.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

}  // namespace

TextParser::TextParser(const Alphabet& alphabet, const TextOptions& options,
                       const TextLayout& layout)
    : alphabet_(alphabet),
      layout_(layout),
      encoder_(alphabet, options, layout.field_style),
      rejects_separators_(layout.splits_characters && options.split == Split::automatic &&
                          has_digit_symbols(alphabet)) {}

std::size_t TextParser::parse_slice(std::string_view text, bool is_last, std::uint64_t position,
                                    std::vector<Symbol>& codes) {
  slice_ = text;
  codes_ = &codes;
  position_offset_ = position - codes.size();
  // A field that starts before `end` is either complete or too long.
  const std::size_t end = text.size() - (is_last ? 0 : std::min(text.size(), kMaxFieldBytes + 1));
  const bool is_missing_sequence = layout_.splits_characters && is_last && position == 0 &&
                                   !has_pending_state() && !text.empty() &&
                                   text.size() <= kMaxUnknownNumberSize &&
                                   is_missing_marker(text) && has_digit_symbols(alphabet_);
  if (is_missing_sequence) {
    codes.push_back(encoder_.encode_unknown_field(text, position));
    return text.size();
  }
  if (layout_.splits_characters) has_field_ |= position > 0 && !gap_.has_separator;
  const std::size_t size =
      layout_.splits_characters ? parse_characters(text, end) : parse_fields(text, end);
  if (is_last) {
    close_gap(true);
    has_field_ = false;
  }
  return size;
}

void TextParser::close_gap(bool is_sequence_end) {
  if (!gap_.has_stop && gap_.delimiter_count == 0 && gap_.tab_count == 0) {
    gap_.has_separator = false;
    return;
  }
  const Gap gap = std::exchange(gap_, {});
  if (gap.has_stop && !is_sequence_end)
    codes_->push_back(encoder_.encode_unknown_field("*", get_position()));
  const bool is_inner_gap = has_field_ && !is_sequence_end;
  const std::size_t delimiter_count =
      gap.delimiter_count > 0 || !(is_inner_gap || layout_.has_tab_delimiters) ? gap.delimiter_count
                                                                               : gap.tab_count;
  // In prose, commas and semicolons are punctuation.
  if (delimiter_count == 0 || (is_vocabulary(alphabet_) && !layout_.has_cells)) return;
  // d delimiters border d + 1 cells, of which the outer two may hold fields.
  const bool is_last_cell_empty = is_sequence_end && !layout_.has_trailing_delimiters;
  const std::size_t empty_count =
      delimiter_count - (has_field_ ? 1 : 0) + (is_last_cell_empty ? 1 : 0);
  for (std::size_t index = 0; index < empty_count; ++index)
    codes_->push_back(encoder_.encode_unknown_field("", get_position()));
}

std::size_t TextParser::parse_characters(std::string_view text, std::size_t end) {
  std::size_t offset = 0;
  while (offset < end) {
    const char first = text[offset];
    const std::size_t size =
        static_cast<unsigned char>(first) < 0x80 ? 1 : get_utf8_character_size(text.substr(offset));
    if (alphabet_.is_separator(first)) {
      gap_.has_separator = true;
      has_field_ = has_field_ && !is_line_end(first);
    } else if (first != '"' || !layout_.has_quoted_lines) {
      if (rejects_separators_ && gap_.has_separator && has_field_) {
        const OptionSyntax syntax = encoder_.get_options().syntax;
        throw Error("the digits are separated at position " + std::to_string(get_position() + 1) +
                    ", but not earlier in the input" +
                    (syntax == OptionSyntax::none
                         ? ""
                         : "; pass " + format_option(syntax, "split", "characters") +
                               " if each digit is a symbol, or " +
                               format_option(syntax, "split", "fields") + " if each number is"));
      }
      gap_.has_separator = false;
      has_field_ = true;
      append_character(text.substr(offset, size));
    }
    offset += size;
  }
  return offset;
}

void TextParser::append_character(std::string_view character) {
  std::optional<Symbol> code;
  if (character.size() == 1 && !layout_.field_style.has_symbol_indices)
    code = alphabet_.find_letter_code(character[0]);
  if (!code) code = encoder_.find_code(character);
  if (!code && encoder_.is_dropped_gap(character)) return;
  if (gap_.has_stop) close_gap(false);
  if (code) {
    codes_->push_back(*code);
  } else if (character == "*" && alphabet_.should_drop_trailing_stop()) {
    gap_.has_stop = true;
  } else {
    codes_->push_back(encoder_.encode_unknown_field(character, get_position(), slice_));
  }
}

std::size_t TextParser::parse_fields(std::string_view text, std::size_t end) {
  const bool has_letters =
      alphabet_.has_single_character_symbols() && !layout_.field_style.has_symbol_indices;
  std::size_t offset = 0;
  while (offset < end) {
    if (const char c = text[offset]; is_separator(c)) {
      gap_.delimiter_count += c == ',' || c == ';' ? 1 : 0;
      gap_.tab_count += c == '\t' ? 1 : 0;
      ++offset;
      continue;
    }
    close_gap(false);
    has_field_ = true;
    // Fields with one separator between them need no gap state.
    for (;; ++offset) {
      if (has_letters) offset += parse_separated_letters({text.data() + offset, end - offset});
      offset +=
          parse_field({text.data() + offset, std::min(text.size() - offset, kMaxFieldBytes + 1)});
      if (offset + 1 >= end || !is_separator(text[offset]) || is_separator(text[offset + 1]) ||
          gap_.has_stop)
        break;
    }
  }
  return offset;
}

/// The fast path for one-byte symbols with one separator after each. It stops at the start of a
/// field, so it leaves the last symbol of such a run to `parse_field`.
std::size_t TextParser::parse_separated_letters(std::string_view text) {
  if (text.size() < 3 || !is_separator(text[1]) || (layout_.has_cells && !is_delimiter(text[1])))
    return 0;
  constexpr Symbol kNoCode = ~Symbol{0};
  const Alphabet& alphabet = alphabet_;
  const char separator = text[1];
  Symbol code = alphabet.find_letter_code(text[0]).value_or(kNoCode);
  std::size_t size = 0;
  std::array<Symbol, 256> block;
  for (std::size_t count = block.size(); count == block.size() && code != kNoCode;) {
    const std::size_t max_count = std::min(block.size(), (text.size() - size - 1) / 2);
    for (count = 0; count < max_count; ++count, size += 2) {
      block[count] = code;
      code = alphabet.find_letter_code(text[size + 2]).value_or(kNoCode);
      if (code == kNoCode || text[size + 1] != separator) break;
    }
    codes_->insert(codes_->end(), block.data(), block.data() + count);
  }
  return size;
}

/// Appends the codes of the field that starts `text`, and returns its size.
std::size_t TextParser::parse_field(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && !is_separator(text[size])) ++size;
  if (size > kMaxFieldBytes)
    throw Error(quote_text(text) + " is too long for a symbol; separate the symbols with spaces");
  if (layout_.has_cells && size < text.size() && text[size] == ' ')
    size = find_cell_size(text, size);
  if (!layout_.field_style.has_symbol_indices) {
    if (const auto name_code = alphabet_.find_code(text.substr(0, size))) [[likely]] {
      codes_->push_back(*name_code);
      return size;
    }
  }
  std::optional<Symbol> code = encoder_.find_code(text.substr(0, size));
  if (!code && text[0] == '"') {
    size = std::max(size, find_quoted_size(text));
    code = encoder_.find_code(text.substr(0, size));
  }
  if (code) {
    codes_->push_back(*code);
  } else {
    append_unknown_field(text.substr(0, size));
  }
  return size;
}

/// Returns the size of the cell that starts `text`, or `word_size` if spaces separate its symbols.
std::size_t TextParser::find_cell_size(std::string_view text, std::size_t word_size) const {
  // The bound keeps the time linear in a long line that has no delimiter.
  constexpr std::size_t kMaxCellBytes = 256;
  text = text.substr(0, kMaxCellBytes);
  const auto* const end = std::ranges::find_if(
      text, [this](char c) { return (is_delimiter(c) || is_line_end(c)) && is_separator(c); });
  const std::string_view cell = trim_white_space({text.begin(), end});
  if (cell.size() <= word_size || encoder_.find_code(cell)) return std::max(cell.size(), word_size);
  if (end == text.end() && text.size() == kMaxCellBytes) return word_size;
  const bool starts_with_symbol = encoder_.find_code(text.substr(0, word_size)).has_value();
  const bool ends_with_symbol = encoder_.find_code(cell.substr(cell.rfind(' ') + 1)).has_value();
  return starts_with_symbol && ends_with_symbol ? word_size : cell.size();
}

/// Returns the size of the quoted field that starts `text`, or 0 if the quote is punctuation.
std::size_t TextParser::find_quoted_size(std::string_view text) const {
  for (std::size_t size = 2; size <= text.size() && !is_line_end(text[size - 1]); ++size) {
    if (text[size - 1] != '"') continue;
    if (size < text.size() && text[size] == '"') {
      ++size;
      continue;
    }
    const bool is_field = size == text.size() || is_separator(text[size]);
    return is_field && (layout_.has_cells || encoder_.find_code(text.substr(0, size))) ? size : 0;
  }
  return 0;
}

void TextParser::append_unknown_field(std::string_view field) {
  if (encoder_.is_dropped_gap(field)) return;
  if (field == "*" && alphabet_.should_drop_trailing_stop()) {
    gap_.has_stop = true;
    return;
  }
  const bool is_block =
      alphabet_.get_kind() != Alphabet::Kind::plain && !layout_.field_style.has_symbol_indices &&
      encoder_.get_options().split == Split::automatic &&
      (field.ends_with('*') || encoder_.classify_field(field) == FieldKind::symbol_run);
  if (!is_block) {
    codes_->push_back(encoder_.encode_unknown_field(field, get_position(), slice_));
    return;
  }
  while (!field.empty()) {
    const std::size_t size = get_utf8_character_size(field);
    if (field[0] != '"') append_character(field.substr(0, size));
    field.remove_prefix(size);
  }
}

std::vector<Symbol> encode_text(const Alphabet& alphabet, std::string_view text,
                                const TextOptions& options) {
  constexpr std::size_t kSampleBytes = 1024;
  if (alphabet.size() == 0)
    throw Error("this model has no alphabet; expected an array of numbers, not text");
  if (text.starts_with(kUtf8Bom)) text.remove_prefix(kUtf8Bom.size());
  TextParser parser(alphabet, options,
                    detect_text_layout(alphabet, options, text.substr(0, kSampleBytes),
                                       LineRole::parts_of_one_sequence));
  std::vector<Symbol> codes;
  if (alphabet.has_single_character_symbols()) codes.reserve(text.size());
  parser.parse_slice(text, true, 0, codes);
  return codes;
}

}  // namespace vitgen
