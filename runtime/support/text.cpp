#include "runtime/support/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace vitgen {
namespace {

/// Code point ranges of control characters, non-ASCII spaces, combining accents and zero-width
/// characters. Unescaped, they would make an unknown symbol look like a known one.
constexpr std::array<std::pair<char32_t, char32_t>, 8> kInvisibleRanges{{{0x80, 0xA0},
                                                                         {0xAD, 0xAD},
                                                                         {0x300, 0x36F},
                                                                         {0x2000, 0x200F},
                                                                         {0x2028, 0x202F},
                                                                         {0x205F, 0x206F},
                                                                         {0x3000, 0x3000},
                                                                         {0xFEFF, 0xFEFF}}};

/// `character` must be one well-formed multi-byte UTF-8 character.
char32_t decode_code_point(std::string_view character) {
  char32_t point = static_cast<unsigned char>(character[0]) & (0x7FU >> character.size());
  for (const char c : character.substr(1))
    point = point << 6U | (static_cast<unsigned char>(c) & 0x3FU);
  return point;
}

std::string format_escape(std::string prefix, char32_t value, unsigned digit_count) {
  while (digit_count-- > 0) prefix += "0123456789abcdef"[value >> (4 * digit_count) & 15U];
  return prefix;
}

std::string escape_character(std::string_view character) {
  if (character.size() == 1) {
    const auto byte = static_cast<unsigned char>(character[0]);
    return byte < 0x20 || byte >= 0x7F ? format_escape("\\x", byte, 2) : std::string(character);
  }
  const char32_t point = decode_code_point(character);
  for (const auto& [first, last] : kInvisibleRanges) {
    if (point >= first && point <= last) return format_escape("\\u", point, 4);
  }
  return std::string(character);
}

}  // namespace

std::size_t get_utf8_character_size(std::string_view text) {
  const auto lead_byte = static_cast<unsigned char>(text[0]);
  if (lead_byte < 0xC2 || lead_byte > 0xF4) return 1;
  const auto byte_count = static_cast<std::size_t>(std::countl_one(lead_byte));
  if (text.size() < byte_count) return 1;
  for (std::size_t i = 1; i < byte_count; ++i) {
    if (!is_utf8_continuation(text[i])) return 1;
  }
  // These bounds on the second byte exclude overlong forms, surrogates and values past U+10FFFF.
  const auto second_byte = static_cast<unsigned char>(text[1]);
  const bool is_too_low =
      (lead_byte == 0xE0 && second_byte < 0xA0) || (lead_byte == 0xF0 && second_byte < 0x90);
  const bool is_too_high =
      (lead_byte == 0xED && second_byte > 0x9F) || (lead_byte == 0xF4 && second_byte > 0x8F);
  return is_too_low || is_too_high ? 1 : byte_count;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t byte_count = get_utf8_character_size(text);
    if (byte_count == 1 && static_cast<unsigned char>(text[0]) >= 0x80) return false;
    text.remove_prefix(byte_count);
  }
  return true;
}

std::string format_number(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

std::string replace_white_space(std::string_view name) {
  std::string result(name);
  std::replace_if(result.begin(), result.end(), is_space, '_');
  return result;
}

std::string quote_text(std::string_view text) {
  constexpr std::size_t kMaxQuotedLength = 60;
  std::string result = "'";
  while (!text.empty() && result.size() < kMaxQuotedLength) {
    const std::size_t byte_count = get_utf8_character_size(text);
    result += escape_character(text.substr(0, byte_count));
    text.remove_prefix(byte_count);
  }
  return result + (text.empty() ? "'" : "...'");
}

std::string format_unknown_symbol_error(std::string_view token, std::uint64_t position) {
  return "unknown symbol " + quote_text(token) + " at position " + std::to_string(position + 1);
}

}  // namespace vitgen
