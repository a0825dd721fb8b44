#include "vitgen/alphabet.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/core/iupac.hpp"
#include "runtime/core/text_parser.hpp"
#include "runtime/support/assert.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

constexpr std::size_t to_byte(char c) { return static_cast<unsigned char>(c); }

/// Returns the symbols as uppercase letters, or an empty string if a symbol is not a single byte or
/// two symbols differ only in case.
std::string to_uppercase_letters(std::span<const std::string_view> symbols) {
  std::string letters;
  for (const std::string_view symbol : symbols) {
    if (symbol.size() != 1) return {};
    const char c = symbol[0];
    const char letter = c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c;
    if (letters.find(letter) != std::string::npos) return {};
    letters += letter;
  }
  return letters;
}

/// Whether `letters` contains all of `required`, and otherwise only ambiguity letters and
/// characters of `optional`.
bool has_letter_set(std::string_view letters, std::string_view required,
                    std::span<const iupac::LetterSet> ambiguity_sets, std::string_view optional) {
  std::string allowed = std::string(required).append(optional);
  for (const iupac::LetterSet& set : ambiguity_sets) allowed += set.letter;
  return required.find_first_not_of(letters) == std::string_view::npos &&
         letters.find_first_not_of(allowed) == std::string_view::npos;
}

}  // namespace

Alphabet::Alphabet(std::span<const std::string> symbols)
    : Alphabet(std::vector<std::string_view>(symbols.begin(), symbols.end())) {}

Alphabet::Alphabet(std::span<const std::string_view> symbols)
    : symbols_(symbols.begin(), symbols.end()), name_index_(symbols.size()) {
  build_name_index();
  build_numeric_index();
  const std::string letters = to_uppercase_letters(symbols);
  std::string bases = letters;
  if (const auto uracil = bases.find('U');
      uracil != std::string::npos && bases.find('T') == std::string::npos) {
    bases[uracil] = 'T';
  }
  if (has_letter_set(bases, kBases, iupac::kAmbiguousBases, "N")) {
    add_letters(bases, Kind::dna);
  } else if (has_letter_set(letters, kResidues, iupac::kAmbiguousResidues, "XUO*")) {
    add_letters(letters, Kind::protein);
  }
}

void Alphabet::build_name_index() {
  byte_codes_.fill(kNoCode);
  for (const char c : std::string_view(" \t\n\v\f\r,;")) is_separator_[to_byte(c)] = true;
  has_single_character_symbols_ = std::ranges::all_of(symbols_, [](std::string_view name) {
    return name.empty() || get_utf8_character_size(name) == name.size();
  });
  for (Symbol code = 0; code < size(); ++code) {
    const std::string_view name = symbols_[code];
    if (name.size() == 1) byte_codes_[to_byte(name[0])] = code;
    const Symbol first_code = name_index_.insert_name(name, symbols_);
    VITGEN_ASSERT(first_code == code);
    for (const char c : name) {
      if (has_single_character_symbols_ || !is_space(c)) is_separator_[to_byte(c)] = false;
    }
    if (std::ranges::any_of(name, is_space))
      underscored_codes_.emplace(replace_white_space(name), code);
  }
}

void Alphabet::build_numeric_index() {
  std::vector<std::pair<double, Symbol>> entries;
  bool are_integers = true;
  bool are_indices = true;
  for (Symbol code = 0; code < size(); ++code) {
    const std::string_view name = symbols_[code];
    // Python writes Booleans with these names, and converts them to 1 and 0 in arrays.
    const std::optional<double> value = parse_number<double>(name == "True"    ? "1"
                                                             : name == "False" ? "0"
                                                                               : name);
    // A name with a leading zero, such as 001, is a bit pattern or a code.
    if (!value || !std::isfinite(*value) ||
        (name.size() > 1 && name[0] == '0' && is_digit(name[1])))
      return;
    entries.emplace_back(*value, code);
    are_integers = are_integers && *value == std::floor(*value);
    are_indices = are_indices && *value == code;
  }
  std::ranges::sort(entries);
  if (std::ranges::adjacent_find(entries, {}, &std::pair<double, Symbol>::first) != entries.end())
    return;
  numeric_symbols_ = std::move(entries);
  has_ambiguous_integers_ = are_integers && !are_indices;
}

void Alphabet::add_letters(std::string_view letters, Kind kind) {
  kind_ = kind;
  const bool is_dna = kind == Kind::dna;
  const auto assign_code = [&](char letter, Symbol code) {
    byte_codes_[to_byte(letter)] = byte_codes_[to_byte(to_lower(letter))] = code;
  };
  const auto is_unassigned = [&](char letter) {
    return letters.find(letter) == std::string_view::npos;
  };
  for (Symbol code = 0; code < size(); ++code) assign_code(letters[code], code);

  using AmbiguitySets = std::span<const iupac::LetterSet>;
  for (const auto& [set_letter, members] :
       is_dna ? AmbiguitySets(iupac::kAmbiguousBases) : AmbiguitySets(iupac::kAmbiguousResidues)) {
    if (!is_unassigned(set_letter)) continue;
    std::vector<Symbol> member_symbols;
    for (const char letter : members) member_symbols.push_back(byte_codes_[to_byte(letter)]);
    std::ranges::sort(member_symbols);
    assign_code(set_letter, get_missing_code());
    ambiguity_members_.push_back(std::move(member_symbols));
  }
  if (is_unassigned('X')) assign_code('X', get_missing_code());
  if (is_dna && is_unassigned('N')) assign_code('N', get_missing_code());
  if (is_dna) assign_code('U', byte_codes_['T']);
  for (const auto& [alias, members] : iupac::kResidueAliases) {
    if (!is_dna && members.size() == 1 && is_unassigned(alias))
      assign_code(alias, byte_codes_[to_byte(members[0])]);
  }
}

std::uint32_t Alphabet::get_code_count() const {
  return symbols_.empty() ? 0 : size() + static_cast<std::uint32_t>(ambiguity_members_.size()) + 1;
}

std::vector<Symbol> Alphabet::get_members(Symbol code) const {
  if (code < size()) return {code};
  if (code != get_missing_code()) return ambiguity_members_.at(code - size());
  std::vector<Symbol> all_symbols(size());
  std::iota(all_symbols.begin(), all_symbols.end(), Symbol{0});
  return all_symbols;
}

Symbol Alphabet::look_up_code(std::string_view token) const {
  if (has_single_character_symbols_ && token.size() == 1 &&
      byte_codes_[to_byte(token[0])] != kNoCode) {
    return byte_codes_[to_byte(token[0])];
  }
  const std::optional<Symbol> code = name_index_.find_name(token, symbols_);
  return code ? *code : look_up_alternate_spelling(token);
}

Symbol Alphabet::look_up_alternate_spelling(std::string_view token) const {
  if (const auto found = underscored_codes_.find(token); found != underscored_codes_.end())
    return found->second;
  const bool is_quoted =
      token.size() > 2 && token.starts_with('"') && token.ends_with('"') && token[1] != '"';
  return is_quoted ? look_up_code(token.substr(1, token.size() - 2)) : kNoCode;
}

std::optional<Symbol> Alphabet::find_code_by_value(double value) const {
  const auto match =
      std::ranges::lower_bound(numeric_symbols_, value, {}, &std::pair<double, Symbol>::first);
  if (match == numeric_symbols_.end() || match->first != value) return std::nullopt;
  return match->second;
}

std::optional<Symbol> Alphabet::find_code(std::string_view token) const {
  const Symbol code = look_up_code(token);
  return code == kNoCode ? std::nullopt : std::optional(code);
}

Symbol Alphabet::parse_unknown(std::string_view value) const {
  if (symbols_.empty())
    throw Error(
        "this model reads scores or features, so it has no alphabet to map unknown symbols to");
  if (value == "missing") return get_missing_code();
  if (const auto code = find_code(value)) return *code;
  throw Error("unknown symbols cannot be mapped to " + quote_text(value) +
              ", which is not in the alphabet; expected a symbol or 'missing'");
}

std::vector<Symbol> Alphabet::encode_text(std::string_view text,
                                          std::optional<Symbol> unknown) const {
  return vitgen::encode_text(*this, text, {.unknown_code = unknown});
}

}  // namespace vitgen
