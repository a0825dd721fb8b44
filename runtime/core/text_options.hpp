#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "vitgen/contract.hpp"

namespace vitgen {

/// How text is divided into symbols if every symbol is one character.
enum class Split : std::uint8_t {
  /// Use the reading that the text proves, and report an error if it has two.
  automatic,
  /// Each delimited field is one symbol.
  fields,
  /// Each character is one symbol, and separators are ignored.
  characters
};

/// The interface whose options an error message names.
enum class OptionSyntax : std::uint8_t { none, command_line, python };

struct TextOptions {
  /// The code for symbols that are not in the alphabet. If unset, such symbols are an error.
  std::optional<Symbol> unknown_code{};
  Split split = Split::automatic;
  /// Whether alignment gaps are removed.
  bool drops_gaps = false;
  OptionSyntax syntax = OptionSyntax::none;
};

/// Whether `c` marks a gap in an alignment.
constexpr bool is_gap_character(char c) { return c == '-' || c == '.' || c == '_' || c == '~'; }

/// Formats an option for a message: `--drop-gaps` and `--split fields`, or in Python
/// `drop_gaps=True` and `split="fields"`. `value` is empty for a flag.
std::string format_option(OptionSyntax syntax, std::string_view name, std::string_view value = {});

}  // namespace vitgen
