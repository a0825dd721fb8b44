#include "runtime/core/field_encoder.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/core/field_values.hpp"
#include "runtime/core/integer_reading.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

std::string_view remove_quotes(std::string_view field) {
  const bool is_quoted =
      field.size() >= 2 && field.front() == field.back() && (field[0] == '"' || field[0] == '\'');
  return is_quoted ? field.substr(1, field.size() - 2) : field;
}

std::string collapse_doubled_quotes(std::string_view content) {
  std::string name;
  for (std::size_t index = 0; index < content.size(); index += content[index] == '"' ? 2 : 1)
    name += content[index];
  return name;
}

/// Digits with a leading zero, such as `01`, are a run of symbols rather than a number.
bool has_leading_zero(std::string_view field) {
  return field.size() > 1 && field[0] == '0' && is_digit(field[1]);
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](char c) { return c >= '\0' && c < ' ' && !is_space(c); });
}

constexpr char to_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }

/// Whether `alphabet` has the letters of biological sequences, in which `-` is a gap.
bool has_residue_letters(const Alphabet& alphabet) {
  return alphabet.get_kind() != Alphabet::Kind::plain ||
         std::ranges::all_of(std::string_view("ACG"),
                             [&](char c) { return alphabet.find_letter_code(c).has_value(); });
}

}  // namespace

bool is_vocabulary(const Alphabet& alphabet) {
  return alphabet.size() > 256 && !alphabet.has_numeric_symbols();
}

bool has_digit_symbols(const Alphabet& alphabet) {
  return alphabet.has_numeric_symbols() && alphabet.has_single_character_symbols();
}

std::optional<Symbol> FieldEncoder::find_code(std::string_view field) const {
  if (!style_.has_symbol_indices) {
    if (const auto code = alphabet_->find_code(field)) return code;
  }
  const std::string_view content = remove_quotes(field);
  if (content.size() < field.size() && !style_.has_symbol_indices && !is_vocabulary(*alphabet_)) {
    if (const auto code = alphabet_->find_code(content)) return code;
  }
  if (field.starts_with('"') && content.find("\"\"") != std::string_view::npos)
    return alphabet_->find_code(collapse_doubled_quotes(content));
  if ((!style_.has_symbol_indices && !alphabet_->has_numeric_symbols()) ||
      has_leading_zero(content))
    return std::nullopt;
  const std::optional<double> number = parse_real(content, style_.decimal_mark);
  if (!number) return std::nullopt;
  return find_integer_code(
      *alphabet_, style_.has_symbol_indices ? IntegerReading::index : IntegerReading::value,
      *number);
}

bool FieldEncoder::is_symbol_run(std::string_view field) const {
  if (!alphabet_->has_single_character_symbols()) return false;
  const bool is_formatted_number = alphabet_->has_numeric_symbols() &&
                                   !std::ranges::all_of(field, is_digit) &&
                                   field.find_first_not_of("0123456789") <= kMaxUnknownNumberSize &&
                                   parse_real(field, style_.decimal_mark);
  if (is_formatted_number) return false;
  std::size_t character_count = 0;
  std::size_t symbol_count = 0;
  for (; !field.empty(); ++character_count) {
    const std::size_t size = get_utf8_character_size(field);
    symbol_count += alphabet_->find_code(field.substr(0, size)) ? 1 : 0;
    field.remove_prefix(size);
  }
  return character_count > 1 && 2 * symbol_count > character_count;
}

FieldKind FieldEncoder::classify_field(std::string_view field) const {
  if (find_code(field)) return FieldKind::symbol;
  field = remove_quotes(field);
  if (is_missing_marker(field)) return FieldKind::missing;
  return is_symbol_run(field) ? FieldKind::symbol_run : FieldKind::unknown;
}

bool FieldEncoder::is_dropped_gap(std::string_view field) const {
  return options_.drops_gaps && !field.empty() && std::ranges::all_of(field, is_gap_character);
}

Symbol FieldEncoder::encode_field(std::string_view field, std::uint64_t position) const {
  const std::optional<Symbol> code = find_code(field);
  return code ? *code : encode_unknown_field(field, position);
}

Symbol FieldEncoder::encode_unknown_field(std::string_view field, std::uint64_t position,
                                          std::string_view context) const {
  const std::string_view content = remove_quotes(field);
  const std::optional<Symbol>& unknown_code = options_.unknown_code;
  // In prose, NA is a word like any other.
  if (is_missing_marker(content) && (field.empty() || !is_vocabulary(*alphabet_))) {
    if (unknown_code == alphabet_->get_missing_code()) return *unknown_code;
    throw Error(
        (content.empty() ? "empty cell" : "missing value " + quote_text(content)) +
        " at position " + std::to_string(position + 1) +
        format_advice("; to read it as one step of missing data, pass ", "unknown", "missing"));
  }
  const bool is_short_number = style_.has_one_symbol_per_field && has_digit_symbols(*alphabet_) &&
                               content.size() <= kMaxUnknownNumberSize;
  if (unknown_code &&
      (options_.split == Split::fields || is_short_number || !is_symbol_run(content)))
    return *unknown_code;
  const std::string hint = format_hint(content, context);
  throw Error(format_unknown_symbol_error(field, position) + (hint.empty() ? "" : "; " + hint));
}

std::string FieldEncoder::format_advice(std::string_view prefix, std::string_view name,
                                        std::string_view value) const {
  if (options_.syntax == OptionSyntax::none) return "";
  return std::string(prefix) + format_option(options_.syntax, name, value);
}

std::string FieldEncoder::format_run_hint(std::string_view field) const {
  if (style_.has_symbol_indices) return "the text mixes numbers and letters; remove the numbers";
  std::string hint = "a delimited field is one symbol";
  if (has_digit_symbols(*alphabet_) && field.size() <= kMaxUnknownNumberSize)
    hint += ", and " + format_valid_integers(*alphabet_, IntegerReading::value);
  if (options_.split == Split::fields) return hint;
  hint += format_advice("; if each character is a symbol, pass ", "split", "characters");
  if (options_.unknown_code)
    hint += format_advice("; if the field is one unknown symbol, pass ", "split", "fields");
  return hint;
}

std::string FieldEncoder::format_number_hint(double number) const {
  std::string valid_range = format_valid_integers(
      *alphabet_, style_.has_symbol_indices ? IntegerReading::index : IntegerReading::value);
  if (number != std::floor(number))
    return valid_range + "; decimal numbers need a model with an emission_distribution";
  if (number >= 0) return valid_range;
  return valid_range + format_advice("; if it marks missing data, pass ", "unknown", "missing");
}

std::string FieldEncoder::format_letter_hint(char letter) const {
  if (is_gap_character(letter))
    return "it is an alignment gap" + format_advice("; to remove gaps, pass ", "drop-gaps");
  if (is_digit(letter)) return "the text mixes letters and numbers; remove the numbers";
  const bool is_protein_letter =
      std::string_view("efilpq").find(to_lower(letter)) != std::string_view::npos;
  if (alphabet_->get_kind() == Alphabet::Kind::dna && is_protein_letter)
    return "the model reads DNA or RNA, and this letter is not a base";
  return "";
}

bool FieldEncoder::is_mostly_unknown(std::string_view text) const {
  constexpr std::size_t kSampleBytes = 256;
  constexpr std::size_t kMinUnknownCount = 3;
  std::size_t unknown_count = 0;
  std::size_t total_count = 0;
  for (text = text.substr(0, kSampleBytes); !text.empty();) {
    const auto is_separator = [this](char c) { return alphabet_->is_separator(c); };
    const std::size_t size = alphabet_->has_single_character_symbols()
                                 ? get_utf8_character_size(text)
                                 : std::ranges::find_if(text, is_separator) - text.begin();
    if (!is_separator(text[0])) {
      ++total_count;
      unknown_count += find_code(text.substr(0, size)) ? 0 : 1;
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return unknown_count >= kMinUnknownCount && 4 * unknown_count > 3 * total_count;
}

/// Whether `field` is punctuation that alternates with symbols, as in `1|2|3`, or is attached to
/// one.
bool FieldEncoder::has_foreign_separator(std::string_view field, std::string_view context) const {
  const auto is_word_character = [](char c) {
    return is_digit(c) || to_lower(c) != to_upper(c) || c == '_';
  };
  const std::size_t prefix_size =
      std::ranges::find_if_not(field, is_word_character) - field.begin();
  const std::size_t suffix_size =
      std::find_if_not(field.rbegin(), field.rend(), is_word_character) - field.rbegin();
  if (prefix_size == field.size()) return false;
  if (prefix_size + suffix_size > 0)
    return find_code(field.substr(0, prefix_size)) ||
           find_code(field.substr(field.size() - suffix_size));
  std::size_t repeat_count = 0;
  for (std::size_t offset = context.find(field);
       offset < context.size() && context.substr(offset).starts_with(field);
       offset += field.size() + 1)
    ++repeat_count;
  return repeat_count > 1 && field != "?";
}

std::string FieldEncoder::format_hint(std::string_view field, std::string_view context) const {
  if (!is_utf8(field) || has_control_character(field)) return "save the file as UTF-8 text";
  if (is_symbol_run(field)) return format_run_hint(field);
  const std::optional<double> number = parse_real(field, style_.decimal_mark);
  if (number && (alphabet_->has_numeric_symbols() || style_.has_symbol_indices))
    return format_number_hint(*number);
  if (field.size() == 1 && has_residue_letters(*alphabet_)) {
    if (std::string hint = format_letter_hint(field[0]); !hint.empty()) return hint;
  }
  if (!is_vocabulary(*alphabet_)) {
    for (const auto convert_case : {to_lower, to_upper}) {
      std::string name(field);
      std::ranges::transform(name, name.begin(), convert_case);
      if (find_code(name))
        return "symbols are case-sensitive, and the model has " + quote_text(name);
    }
    if (field == "#") return "comments are not supported; remove them";
    if (has_foreign_separator(field, context))
      return "separate the symbols with spaces, tabs, commas or semicolons, and remove other "
             "punctuation";
    if (is_mostly_unknown(context)) {
      return "most of this input is not in the alphabet; " +
             format_valid_integers(*alphabet_, IntegerReading::value);
    }
  }
  return "check the model's alphabet" +
         format_advice(", or map such symbols with ", "unknown",
                       options_.syntax == OptionSyntax::python ? "missing" : "missing|SYMBOL");
}

}  // namespace vitgen
