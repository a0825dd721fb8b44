// The rule that turns text into symbols, for the command line, C++ and Python alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/core/field_encoder.hpp"
#include "runtime/core/text_layout.hpp"
#include "runtime/core/text_options.hpp"
#include "vitgen/alphabet.hpp"

namespace vitgen {

/// Parses sequences slice by slice. The result does not depend on where the slices end.
class TextParser {
 public:
  static constexpr std::size_t kMaxFieldBytes = 65'536;

  /// `alphabet` must outlive the parser.
  TextParser(const Alphabet& alphabet, const TextOptions& options, const TextLayout& layout);

  /// Appends the codes of `text` to `codes` and returns the number of bytes consumed. If `is_last`,
  /// `text` ends the sequence and all of it is consumed. Otherwise up to kMaxFieldBytes + 1 bytes
  /// remain, which must start the next slice. `position` is the number of steps before `text`.
  /// Throws Error for a field that has no code.
  std::size_t parse_slice(std::string_view text, bool is_last, std::uint64_t position,
                          std::vector<Symbol>& codes);

  /// Whether the meaning of the next symbol depends on the text before it.
  [[nodiscard]] bool has_pending_state() const {
    return gap_.has_stop || (rejects_separators_ && gap_.has_separator);
  }

 private:
  /// The text since the last symbol.
  struct Gap {
    std::size_t delimiter_count = 0;
    std::size_t tab_count = 0;
    bool has_separator = false;
    /// Whether it has a protein's `*`, which is dropped only at the end of the sequence.
    bool has_stop = false;
  };

  [[nodiscard]] bool is_separator(char c) const {
    return alphabet_.is_separator(c) && c != layout_.field_style.decimal_mark;
  }
  [[nodiscard]] std::uint64_t get_position() const { return position_offset_ + codes_->size(); }

  std::size_t parse_characters(std::string_view text, std::size_t end);
  void append_character(std::string_view character);

  std::size_t parse_fields(std::string_view text, std::size_t end);
  std::size_t parse_separated_letters(std::string_view text);
  std::size_t parse_field(std::string_view text);
  [[nodiscard]] std::size_t find_cell_size(std::string_view text, std::size_t word_size) const;
  [[nodiscard]] std::size_t find_quoted_size(std::string_view text) const;
  void append_unknown_field(std::string_view field);

  /// Appends the steps that the gap contains: a `*` inside the sequence, and empty cells.
  void close_gap(bool is_sequence_end);

  const Alphabet& alphabet_;
  TextLayout layout_;
  FieldEncoder encoder_;
  /// Whether the text is unseparated digits, which a separator would make ambiguous.
  bool rejects_separators_;
  Gap gap_;
  bool has_field_ = false;

  // The arguments of the current call to parse_slice.
  std::string_view slice_;
  std::vector<Symbol>* codes_ = nullptr;
  std::uint64_t position_offset_ = 0;
};

/// Returns the codes of `text`, which is one sequence on any number of lines. Throws an Error that
/// names the field, its position and the remedy if a field has no code or has two readings.
std::vector<Symbol> encode_text(const Alphabet& alphabet, std::string_view text,
                                const TextOptions& options);

}  // namespace vitgen
