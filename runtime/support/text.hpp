// Text utilities for the parsers and their error messages.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vitgen {

inline constexpr std::string_view kUtf8Bom = "\xEF\xBB\xBF";

/// These three do not depend on the locale.
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

constexpr bool is_utf8_continuation(char c) {
  return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U;
}

/// Returns the size in bytes of the first UTF-8 character of `text`, or 1 if it is ill-formed.
/// `text` must not be empty.
std::size_t get_utf8_character_size(std::string_view text);

bool is_utf8(std::string_view text);

/// Parses all of `text` as a number, independently of the locale.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Returns the shortest decimal representation that round-trips to `number`.
std::string format_number(double number);

/// Returns `name` with each white space character replaced by `_`.
std::string replace_white_space(std::string_view name);

/// Formats user input for a message: quoted, truncated, and with unprintable characters escaped.
std::string quote_text(std::string_view text);

/// Formats the error message for `token`, at 0-based `position`, which is not in the alphabet.
std::string format_unknown_symbol_error(std::string_view token, std::uint64_t position);

}  // namespace vitgen
