#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "vitgen/contract.hpp"
#include "vitgen/name_index.hpp"

namespace vitgen {

/// Maps a model's symbol names to the integer codes that kernels read. Codes below `size()` are
/// single symbols. Higher codes represent sets of symbols: the IUPAC ambiguity letters of DNA or
/// protein, followed by missing data.
class Alphabet {
 public:
  /// `dna` is the 4 bases and `protein` the 20 residues, in any order and case. Either may also
  /// list ambiguity letters as ordinary symbols. They have at most 16 and 32 codes respectively.
  enum class Kind : std::uint8_t { plain, dna, protein };

  static constexpr std::string_view kBases = "ACGT";
  static constexpr std::string_view kResidues = "ACDEFGHIKLMNPQRSTVWY";

  /// The names must be unique, and their characters must outlive the alphabet. If `symbols` is
  /// empty, the code count is 0.
  explicit Alphabet(std::span<const std::string_view> symbols);
  explicit Alphabet(std::span<const std::string> symbols);

  [[nodiscard]] Kind get_kind() const { return kind_; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(symbols_.size()); }
  [[nodiscard]] std::string_view get_symbol_name(Symbol symbol) const {
    return symbols_.at(symbol);
  }
  [[nodiscard]] std::uint32_t get_code_count() const;
  /// Returns the highest code, which represents missing data: the set of all symbols.
  [[nodiscard]] Symbol get_missing_code() const { return get_code_count() - 1; }
  /// Returns the symbols that `code` represents, in ascending order. The emission probability of
  /// `code` is the sum of their probabilities.
  [[nodiscard]] std::vector<Symbol> get_members(Symbol code) const;

  /// Returns the code of a symbol or an ambiguity letter. `token` may have `_` for the white space
  /// in a name, and may be enclosed in double quotes, as in CSV.
  [[nodiscard]] std::optional<Symbol> find_code(std::string_view token) const;
  /// Returns the code of the one-byte symbol or ambiguity letter `letter`.
  [[nodiscard]] std::optional<Symbol> find_letter_code(char letter) const {
    const Symbol code = byte_codes_[static_cast<unsigned char>(letter)];
    return code == kNoCode ? std::nullopt : std::optional(code);
  }
  /// Returns the symbol whose name is the number `value`, if `has_numeric_symbols()`.
  [[nodiscard]] std::optional<Symbol> find_code_by_value(double value) const;
  /// Parses the value of `--unknown`. Throws Error unless it is `missing` or a symbol.
  [[nodiscard]] Symbol parse_unknown(std::string_view value) const;

  /// Whether every symbol is one character, so that text needs no separators.
  [[nodiscard]] bool has_single_character_symbols() const { return has_single_character_symbols_; }
  /// White space, commas and semicolons are separators, unless symbol names require them.
  [[nodiscard]] bool is_separator(char c) const {
    return is_separator_[static_cast<unsigned char>(c)];
  }
  /// Whether one `*` at the end of a sequence is dropped.
  [[nodiscard]] bool should_drop_trailing_stop() const {
    return kind_ == Kind::protein && !find_code("*");
  }
  /// Whether the symbols' names are distinct numbers.
  [[nodiscard]] bool has_numeric_symbols() const { return !numeric_symbols_.empty(); }
  /// Whether the symbols are integers other than 0 to `size() - 1` in order, so that an integer can
  /// denote either a symbol's index or its value.
  [[nodiscard]] bool has_ambiguous_integers() const { return has_ambiguous_integers_; }

  /// Returns the codes of `text`, which is one sequence. A field outside the alphabet maps to
  /// `unknown`; if that is not set, throws Error with the field and its position.
  [[nodiscard]] std::vector<Symbol> encode_text(std::string_view text,
                                                std::optional<Symbol> unknown = {}) const;

 private:
  static constexpr Symbol kNoCode = ~Symbol{0};

  void build_name_index();
  void build_numeric_index();
  void add_letters(std::string_view letters, Kind kind);
  [[nodiscard]] Symbol look_up_code(std::string_view token) const;
  [[nodiscard]] Symbol look_up_alternate_spelling(std::string_view token) const;

  std::vector<std::string_view> symbols_;
  Kind kind_ = Kind::plain;
  bool has_single_character_symbols_ = true;
  std::array<bool, 256> is_separator_{};
  std::array<Symbol, 256> byte_codes_{};
  NameIndex name_index_;
  std::map<std::string, Symbol, std::less<>> underscored_codes_;
  /// The value and code of each symbol, in ascending order; empty unless all are numbers.
  std::vector<std::pair<double, Symbol>> numeric_symbols_;
  bool has_ambiguous_integers_ = false;
  /// The member symbols of each ambiguity code, indexed by `code - size()`.
  std::vector<std::vector<Symbol>> ambiguity_members_;
};

}  // namespace vitgen
