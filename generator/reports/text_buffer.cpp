#include "generator/reports/text_buffer.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

constexpr int kSignificantDigitCount = 15;

constexpr auto kPowersOfTen = [] {
  std::array<double, kSignificantDigitCount + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

__extension__ using Bytes16 = unsigned __int128;

std::uint64_t format_eight_digits(std::uint64_t number) {
  const auto format_four_digits = [](std::uint64_t part) -> std::uint64_t {
    return std::bit_cast<std::uint32_t>(kFourDigits[part]);
  };
  return format_four_digits(number / 10'000) | format_four_digits(number % 10'000) << 32U;
}

}  // namespace

constexpr std::array<std::array<char, 4>, 10'000> kFourDigits = [] {
  std::array<std::array<char, 4>, 10'000> table{};
  const auto get_last_digit = [](int number) { return static_cast<char>('0' + (number % 10)); };
  for (int i = 0; i < 10'000; ++i)
    table[i] = {get_last_digit(i / 1000), get_last_digit(i / 100), get_last_digit(i / 10),
                get_last_digit(i)};
  return table;
}();

void TextBuffer::grow_capacity(std::size_t capacity) {
  capacity_ = std::max(capacity, 2 * capacity_);
  auto new_data = std::make_unique_for_overwrite<char[]>(capacity_);
  get_view().copy(new_data.get(), size_);
  data_ = std::move(new_data);
}

char* write_integer(char* cursor, std::uint64_t count) {
  return std::to_chars(cursor, cursor + kMaxNumberLength, count).ptr;
}

char* write_real(char* cursor, double value) {
  const double magnitude = std::abs(value);
  // Fast path for the range of nearly all scores. One multiplication yields the digits several
  // times faster than std::to_chars, with an error of at most 1 in the last digit.
  if (magnitude >= 1 && magnitude < kPowersOfTen[kSignificantDigitCount - 1]) {
    int integer_digit_count = 1;
    while (magnitude >= kPowersOfTen[integer_digit_count]) ++integer_digit_count;
    const auto digits = static_cast<std::uint64_t>(
        std::lrint(magnitude * kPowersOfTen[kSignificantDigitCount - integer_digit_count]));
    if (static_cast<double>(digits) < kPowersOfTen[kSignificantDigitCount]) {
      // 16 ASCII digits, the most significant in the lowest byte. The last digit is always 0.
      const Bytes16 text = format_eight_digits(digits / 10'000'000) |
                           Bytes16{format_eight_digits(digits % 10'000'000 * 10)} << 64U;
      const Bytes16 fraction = text >> (8U * integer_digit_count);
      *cursor = '-';
      cursor += value < 0 ? 1 : 0;
      std::memcpy(cursor, &text, sizeof text);
      cursor[integer_digit_count] = '.';
      std::memcpy(cursor + integer_digit_count + 1, &fraction, sizeof fraction);
      char* end = cursor + kSignificantDigitCount + 1;
      while (end[-1] == '0') --end;
      return end[-1] == '.' ? end - 1 : end;
    }
  }
  // Adding 0 turns -0 into 0.
  return std::to_chars(cursor, cursor + kMaxNumberLength, value + 0.0, std::chars_format::general,
                       kSignificantDigitCount)
      .ptr;
}

ProbabilityFormatter::ProbabilityFormatter(int decimal_count) : max_length_(2 + decimal_count) {
  VITGEN_ASSERT(decimal_count >= 1 && decimal_count <= kMaxDecimalCount);
  scale_ = kPowersOfTen[decimal_count];
  unit_ = static_cast<std::uint64_t>(kPowersOfTen[16 - decimal_count]);
}

char* ProbabilityFormatter::write_units(char* cursor, std::uint64_t unit_count) const {
  constexpr std::uint64_t kEightDigits = 100'000'000;
  constexpr std::uint64_t kZeros = 0x3030'3030'3030'3030;
  const std::uint64_t fraction = unit_count * unit_;
  if (fraction >= kEightDigits * kEightDigits) {
    *cursor = '1';
    return cursor + 1;
  }
  // The last digit of each word is in its most significant byte.
  const std::array digits{format_eight_digits(fraction / kEightDigits),
                          format_eight_digits(fraction % kEightDigits)};
  const int zero_bit_count = digits[1] == kZeros ? 64 + std::countl_zero(digits[0] ^ kZeros)
                                                 : std::countl_zero(digits[1] ^ kZeros);
  cursor[0] = '0';
  cursor[1] = '.';
  std::memcpy(cursor + 2, digits.data(), sizeof digits);
  return cursor + 18 - (zero_bit_count / 8) - (fraction == 0 ? 1 : 0);
}

char* ProbabilityFormatter::write_cells(char* cursor, std::span<const double> probabilities) const {
  // A local copy stays in registers, whereas writes through `cursor` could alias `*this`.
  const ProbabilityFormatter formatter = *this;
  for (const double probability : probabilities) {
    *cursor = '\t';
    cursor = formatter.write_units(cursor + 1, formatter.round_to_units(probability));
  }
  return cursor;
}

}  // namespace vitgen
