// Fast text formatting for reports. Each write_* function returns a pointer past the text that it
// wrote, and may overwrite up to TextBuffer::kPaddingBytes bytes beyond that pointer.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace vitgen {

/// A growable character buffer that callers write to directly, between reserve and commit.
class TextBuffer {
 public:
  static constexpr std::size_t kPaddingBytes = 32;

  /// Returns the end of the text, with capacity for `bytes` more bytes and the padding.
  char* reserve_bytes(std::size_t bytes) {
    if (size_ + bytes + kPaddingBytes > capacity_) grow_capacity(size_ + bytes + kPaddingBytes);
    return data_.get() + size_;
  }
  /// Sets the end of the text to `end`, a pointer into the reserved range.
  void commit_bytes(const char* end) { size_ = static_cast<std::size_t>(end - data_.get()); }
  void append(std::string_view text) {
    char* cursor = reserve_bytes(text.size());
    commit_bytes(cursor + text.copy(cursor, text.size()));
  }

  [[nodiscard]] std::string_view get_view() const { return {data_.get(), size_}; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  void clear() { size_ = 0; }

 private:
  void grow_capacity(std::size_t capacity);

  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Text followed by kPaddingBytes readable bytes, so that short text is copied with one fixed-size
/// load and store.
struct PaddedText {
  const char* data = nullptr;
  std::size_t size = 0;
};

inline char* write_text(char* cursor, PaddedText text) {
  if (text.size <= TextBuffer::kPaddingBytes / 2) {
    std::memcpy(cursor, text.data, TextBuffer::kPaddingBytes / 2);
  } else {
    std::memcpy(cursor, text.data, text.size);
  }
  return cursor + text.size;
}

/// An upper bound on the length of a formatted number, in bytes.
inline constexpr std::size_t kMaxNumberLength = 24;

char* write_integer(char* cursor, std::uint64_t count);

/// Writes `value` with 15 significant digits and no trailing zeros, or as `inf` or `-inf`.
char* write_real(char* cursor, double value);

/// Formats probabilities with a fixed number of decimals, without trailing zeros: 0, 0.25, 1.
class ProbabilityFormatter {
 public:
  static constexpr int kMaxDecimalCount = 15;

  /// `decimal_count` is from 1 to kMaxDecimalCount.
  explicit ProbabilityFormatter(int decimal_count);

  /// Returns `probability`, which must not be negative, in units of the last decimal.
  [[nodiscard]] std::uint64_t round_to_units(double probability) const {
    // Adding 2^52 rounds to the nearest integer and leaves it in the low bits.
    return std::bit_cast<std::uint64_t>((probability * scale_) + 0x1p52) -
           std::bit_cast<std::uint64_t>(0x1p52);
  }
  char* write_units(char* cursor, std::uint64_t unit_count) const;
  /// Writes each of `probabilities`, preceded by a tab.
  char* write_cells(char* cursor, std::span<const double> probabilities) const;
  [[nodiscard]] std::size_t get_max_length() const { return max_length_; }

 private:
  double scale_;
  /// The value of the last decimal, in units of 1e-16.
  std::uint64_t unit_;
  std::size_t max_length_;
};

/// "0000" to "9999".
extern const std::array<std::array<char, 4>, 10'000> kFourDigits;

/// A decimal number: the first `high_digit_count` characters of `high_digits`, followed by the
/// first `low_digit_count` characters of `low_digits`.
struct PositionDigits {
  std::array<char, 16> high_digits{};
  std::size_t high_digit_count = 0;
  std::array<char, 4> low_digits{};
  std::size_t low_digit_count = 0;
};

inline char* write_position(char* cursor, const PositionDigits& position) {
  std::memcpy(cursor, position.high_digits.data(), position.high_digits.size());
  std::memcpy(cursor + position.high_digit_count, position.low_digits.data(),
              position.low_digits.size());
  return cursor + position.high_digit_count + position.low_digit_count;
}

/// Formats integers, caching all but the last four digits, which consecutive values usually share.
class PositionFormatter {
 public:
  PositionDigits format_position(std::uint64_t number) {
    if (number < kFourDigits.size()) {
      const unsigned leading_zero_count =
          (number < 10 ? 1 : 0) + (number < 100 ? 1 : 0) + (number < 1000 ? 1 : 0);
      const std::uint32_t digits =
          std::bit_cast<std::uint32_t>(kFourDigits[number]) >> (8 * leading_zero_count);
      return {.low_digits = std::bit_cast<std::array<char, 4>>(digits),
              .low_digit_count = 4 - leading_zero_count};
    }
    if (number - base_ >= kFourDigits.size()) {
      base_ = number - (number % kFourDigits.size());
      high_digit_count_ = static_cast<std::size_t>(
          std::to_chars(high_digits_.begin(), high_digits_.end(), number / kFourDigits.size()).ptr -
          high_digits_.data());
    }
    return {high_digits_, high_digit_count_, kFourDigits[number - base_], 4};
  }

 private:
  std::uint64_t base_ = 0;
  std::array<char, 16> high_digits_{};
  std::size_t high_digit_count_ = 0;
};

}  // namespace vitgen
