// SIMD translation of text with one byte per symbol into symbol codes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace vitgen {

/// Maps each byte to a code below 128 or to one of the sentinels below. Non-ASCII bytes are never
/// symbols.
using LetterTable = std::array<std::uint8_t, 256>;

/// Marks a byte that is ignored, such as whitespace.
inline constexpr std::uint8_t kSkipLetter = 0x80;
/// Marks a byte that is dropped at the end of a sequence and unknown elsewhere: a protein's `*`.
inline constexpr std::uint8_t kStopLetter = 0xFE;
inline constexpr std::uint8_t kUnknownLetter = 0xFF;

struct TranslationProgress {
  std::size_t bytes_read = 0;
  std::size_t codes_written = 0;
  std::uint64_t line_feed_count = 0;
};

/// Writes the codes of `text` until it ends, `output` is full, or a byte is neither a symbol nor
/// kSkipLetter. It may overwrite all of `output`, including the part beyond `codes_written`.
using Translator = TranslationProgress (*)(const LetterTable& table, std::string_view text,
                                           std::span<std::uint8_t> output);

/// Returns the implementations that this CPU supports, fastest first.
const std::vector<Translator>& get_supported_translators();

}  // namespace vitgen
