#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <type_traits>

namespace vitgen {

/// The integer types that hold symbols. `char` is excluded: pass text to Decoder::encode.
template <class T>
concept SymbolType = std::integral<T> && !std::same_as<T, char> && !std::same_as<T, bool>;

/// Decoder::encode sets this bit in the code of an ambiguity letter or of missing data, so that an
/// out-of-range symbol index is not mistaken for such a code.
inline constexpr std::uint32_t kSymbolSetFlag = 1U << 31;

/// A view of one sequence: symbols as integers, or a row of natural log-likelihoods for each step.
/// Contiguous std::uint8_t (up to 255 symbols), 32-bit integers (more symbols) and double are read
/// without a copy.
struct Sequence {
  enum class Type : std::uint8_t { u8, u16, u32, u64, i8, i16, i32, i64, f32, f64 };

  const void* data = nullptr;
  std::size_t length = 0;
  Type type = Type::u8;
  /// Bytes from one step to the next.
  std::ptrdiff_t stride = 1;
  /// For per-step scores: the number of scores per step, and the bytes from one to the next.
  std::size_t column_count = 0;
  std::ptrdiff_t column_stride = 0;
  /// Whether the integers are Alphabet codes. If so, values from Alphabet::size() up to the code
  /// count are valid and represent sets of symbols.
  bool is_coded = false;

  Sequence() = default;

  template <std::ranges::contiguous_range Range>
    requires SymbolType<std::ranges::range_value_t<Range>>
  Sequence(const Range& symbols)  // NOLINT(google-explicit-constructor): a view, as std::span is
      : data(std::ranges::data(symbols)),
        length(std::ranges::size(symbols)),
        type(get_element_type<std::ranges::range_value_t<Range>>()),
        stride(sizeof(std::ranges::range_value_t<Range>)) {}

  /// Views a row-major matrix of `step_count` x `width` log-likelihoods.
  template <class Real>
    requires std::same_as<Real, float> || std::same_as<Real, double>
  Sequence(const Real* scores, std::size_t step_count, std::size_t width)
      : data(scores),
        length(step_count),
        type(get_element_type<Real>()),
        stride(static_cast<std::ptrdiff_t>(width * sizeof(Real))),
        column_count(width),
        column_stride(sizeof(Real)) {}

  /// Returns a view of steps [first_step, first_step + step_count).
  [[nodiscard]] Sequence get_subsequence(std::size_t first_step, std::size_t step_count) const {
    Sequence result = *this;
    result.data =
        static_cast<const std::byte*>(data) + static_cast<std::ptrdiff_t>(first_step) * stride;
    result.length = step_count;
    return result;
  }

  [[nodiscard]] Sequence view_as_codes() const {
    Sequence result = *this;
    result.is_coded = true;
    return result;
  }

  template <class T>
  static constexpr Type get_element_type() {
    if constexpr (std::floating_point<T>) {
      return sizeof(T) == sizeof(float) ? Type::f32 : Type::f64;
    } else {
      return static_cast<Type>(std::countr_zero(sizeof(T)) + (std::is_signed_v<T> ? 4 : 0));
    }
  }
};

}  // namespace vitgen
