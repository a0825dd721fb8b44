#include "runtime/io/letter_translation.hpp"

#include <algorithm>
#include <bit>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace vitgen {
namespace {

/// Continues from `progress` one byte at a time. No branch depends on where the lines end.
TranslationProgress translate_remaining_bytes(const LetterTable& table, std::string_view text,
                                              std::span<std::uint8_t> output,
                                              TranslationProgress progress) {
  for (; progress.bytes_read < text.size() && progress.codes_written < output.size();
       ++progress.bytes_read) {
    const auto byte = static_cast<std::uint8_t>(text[progress.bytes_read]);
    const std::uint8_t code = table[byte];
    if (code > kSkipLetter || byte >= 0x80) break;
    output[progress.codes_written] = code;
    progress.codes_written += code != kSkipLetter ? 1 : 0;
    progress.line_feed_count += byte == '\n' ? 1 : 0;
  }
  return progress;
}

TranslationProgress translate_scalar(const LetterTable& table, std::string_view text,
                                     std::span<std::uint8_t> output) {
  return translate_remaining_bytes(table, text, output, {});
}

#if defined(__x86_64__)

[[gnu::target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi2,popcnt")]] TranslationProgress
translate_avx512(const LetterTable& table, std::string_view text, std::span<std::uint8_t> output) {
  const __m512i low_table = _mm512_loadu_si512(table.data());
  const __m512i high_table = _mm512_loadu_si512(table.data() + 64);
  const __m512i skip_code = _mm512_set1_epi8(static_cast<char>(kSkipLetter));
  TranslationProgress progress;
  while (text.size() - progress.bytes_read >= 64 && output.size() - progress.codes_written >= 64) {
    const __m512i bytes = _mm512_loadu_si512(text.data() + progress.bytes_read);
    const __m512i codes = _mm512_permutex2var_epi8(low_table, bytes, high_table);
    const std::uint64_t stop_mask =
        _mm512_cmpgt_epu8_mask(codes, skip_code) | _mm512_movepi8_mask(bytes);
    const std::uint64_t symbol_mask = ~_mm512_movepi8_mask(codes);
    const std::uint64_t line_feed_mask = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\n'));
    _mm512_storeu_si512(output.data() + progress.codes_written,
                        _mm512_maskz_compress_epi8(symbol_mask, codes));
    if (stop_mask != 0) {
      const auto valid_byte_count = static_cast<unsigned>(std::countr_zero(stop_mask));
      return {
          progress.bytes_read + valid_byte_count,
          progress.codes_written + std::popcount(_bzhi_u64(symbol_mask, valid_byte_count)),
          progress.line_feed_count + std::popcount(_bzhi_u64(line_feed_mask, valid_byte_count))};
    }
    progress.bytes_read += 64;
    progress.codes_written += std::popcount(symbol_mask);
    progress.line_feed_count += std::popcount(line_feed_mask);
  }
  return translate_remaining_bytes(table, text, output, progress);
}

/// Looks up `bytes` in a 128-entry table. A shuffle indexes 16 entries and returns 0 for a negative
/// index, so the table is stored as eight 16-entry rows, differences[r] = row[r] ^ row[r - 1]. Then
///   table[b] = XOR of differences[r][b % 16] over r = 0 ... b / 16.
[[gnu::target("avx2")]] __m256i look_up_codes(const __m256i* differences, __m256i bytes) {
  __m256i codes = _mm256_setzero_si256();
  for (int row = 0; row < 8; ++row) {
    codes = _mm256_xor_si256(codes, _mm256_shuffle_epi8(differences[row], bytes));
    bytes = _mm256_sub_epi8(bytes, _mm256_set1_epi8(16));
  }
  return codes;
}

[[gnu::target("avx2,popcnt")]] TranslationProgress translate_avx2(const LetterTable& table,
                                                                  std::string_view text,
                                                                  std::span<std::uint8_t> output) {
  __m256i differences[8];
  __m256i previous = _mm256_setzero_si256();
  for (int row = 0; row < 8; ++row) {
    const __m256i entries = _mm256_broadcastsi128_si256(
        _mm_loadu_si128(reinterpret_cast<const __m128i*>(table.data()) + row));
    differences[row] = _mm256_xor_si256(entries, previous);
    previous = entries;
  }
  TranslationProgress progress;
  while (text.size() - progress.bytes_read >= 32 && output.size() - progress.codes_written >= 64) {
    const __m256i bytes =
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text.data() + progress.bytes_read));
    const __m256i codes = look_up_codes(differences, bytes);
    auto non_symbol_mask = static_cast<std::uint32_t>(_mm256_movemask_epi8(codes));
    const auto skip_mask = static_cast<std::uint32_t>(_mm256_movemask_epi8(
        _mm256_cmpeq_epi8(codes, _mm256_set1_epi8(static_cast<char>(kSkipLetter)))));
    if (non_symbol_mask != skip_mask || _mm256_movemask_epi8(bytes) != 0) break;
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(output.data() + progress.codes_written), codes);
    progress.line_feed_count += std::popcount(static_cast<std::uint32_t>(
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n')))));
    // Remove each skipped byte by storing the codes after it again, one index lower.
    alignas(32) std::uint8_t block[64];
    _mm256_store_si256(reinterpret_cast<__m256i*>(block), codes);
    _mm256_store_si256(reinterpret_cast<__m256i*>(block + 32), codes);
    for (; non_symbol_mask != 0; non_symbol_mask &= non_symbol_mask - 1) {
      const int skipped_index = std::countr_zero(non_symbol_mask);
      std::copy_n(block + skipped_index + 1, 32,
                  output.data() + (progress.codes_written-- + skipped_index));
    }
    progress.bytes_read += 32;
    progress.codes_written += 32;
  }
  return translate_remaining_bytes(table, text, output, progress);
}

#endif

std::vector<Translator> detect_translators() {
  std::vector<Translator> supported_translators;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vbmi2")) supported_translators.push_back(translate_avx512);
  if (__builtin_cpu_supports("avx2")) supported_translators.push_back(translate_avx2);
#endif
  supported_translators.push_back(translate_scalar);
  return supported_translators;
}

}  // namespace

const std::vector<Translator>& get_supported_translators() {
  static const std::vector<Translator> supported_translators = detect_translators();
  return supported_translators;
}

}  // namespace vitgen
