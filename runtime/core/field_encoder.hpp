#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/core/text_options.hpp"
#include "vitgen/alphabet.hpp"

namespace vitgen {

/// A longer run of digits is a block of unseparated symbols rather than a number such as 9999.
inline constexpr std::size_t kMaxUnknownNumberSize = 4;

enum class FieldKind : std::uint8_t {
  symbol,
  /// Empty, or a marker such as `NA`.
  missing,
  /// Several characters, most of which are symbols: `16` or `ACGT`.
  symbol_run,
  unknown
};

/// The properties of an input that change the meaning of its fields.
struct FieldStyle {
  /// Whether DNA or protein is written as 0-based indices instead of letters.
  bool has_symbol_indices = false;
  char decimal_mark = '.';
  /// Whether the input proves that fields are symbols, so that a short run of digits is one
  /// unknown number.
  bool has_one_symbol_per_field = true;
};

/// Whether `alphabet` is so large that its text is prose, in which any token may be a word.
bool is_vocabulary(const Alphabet& alphabet);

/// Whether every symbol of `alphabet` is one digit.
bool has_digit_symbols(const Alphabet& alphabet);

/// Converts one field of text, one table cell or one token of a list to a symbol code.
class FieldEncoder {
 public:
  /// `alphabet` must outlive the encoder.
  FieldEncoder(const Alphabet& alphabet, const TextOptions& options, const FieldStyle& style = {})
      : alphabet_(&alphabet), options_(options), style_(style) {}

  /// Returns the code of a name or a number, either of which may be quoted.
  [[nodiscard]] std::optional<Symbol> find_code(std::string_view field) const;
  [[nodiscard]] FieldKind classify_field(std::string_view field) const;
  /// Whether `field` consists of gap characters that the options remove.
  [[nodiscard]] bool is_dropped_gap(std::string_view field) const;

  /// Returns the code of `field`, or else the result of `encode_unknown_field`.
  [[nodiscard]] Symbol encode_field(std::string_view field, std::uint64_t position) const;
  /// Returns the unknown code if the options apply it to `field`. Otherwise throws an Error that
  /// names the field, its 0-based `position` and the remedy. `context` is the adjacent text.
  [[nodiscard]] Symbol encode_unknown_field(std::string_view field, std::uint64_t position,
                                            std::string_view context = {}) const;

  /// Returns the remedy for the unknown symbol `field`, or an empty string if there is none.
  [[nodiscard]] std::string format_hint(std::string_view field, std::string_view context) const;

  [[nodiscard]] const TextOptions& get_options() const { return options_; }

 private:
  [[nodiscard]] bool is_symbol_run(std::string_view field) const;
  [[nodiscard]] bool is_mostly_unknown(std::string_view text) const;
  [[nodiscard]] bool has_foreign_separator(std::string_view field, std::string_view context) const;
  [[nodiscard]] std::string format_number_hint(double number) const;
  [[nodiscard]] std::string format_letter_hint(char letter) const;
  [[nodiscard]] std::string format_run_hint(std::string_view field) const;
  [[nodiscard]] std::string format_advice(std::string_view prefix, std::string_view name,
                                          std::string_view value = {}) const;

  const Alphabet* alphabet_;
  TextOptions options_;
  FieldStyle style_;
};

}  // namespace vitgen
