#include "runtime/core/field_values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

/// As R, NumPy, pandas and spreadsheets write missing data.
constexpr std::array<std::string_view, 8> kMissingMarkers{"",     "na",   "n/a",  "nan",
                                                          "-nan", "#n/a", "<na>", "null"};

std::optional<double> parse_with_decimal_point(std::string_view field) {
  if (field.size() > 1 && field[0] == '+' && field[1] != '-') field.remove_prefix(1);
  double value = 0;
  const char* const begin = field.data();
  const char* const end = begin + field.size();
  const auto [parsed_end, error] = std::from_chars(begin, end, value);
  if (parsed_end == end && error == std::errc{} && !std::isnan(value)) return value;
  if (error == std::errc::result_out_of_range) {
    // The wider type distinguishes an underflow, which rounds to 0, from an overflow.
    const auto wide_value = parse_number<long double>(field);
    if (wide_value && std::abs(*wide_value) < 1) return static_cast<double>(*wide_value);
  }
  if (equals_ignoring_case(field, "true")) return 1;
  if (equals_ignoring_case(field, "false")) return 0;
  return std::nullopt;
}

}  // namespace

bool is_missing_marker(std::string_view field) {
  return std::ranges::any_of(kMissingMarkers, [&](std::string_view marker) {
    return equals_ignoring_case(field, marker);
  });
}

std::optional<double> parse_real(std::string_view field, char decimal_mark) {
  if (decimal_mark == '.') return parse_with_decimal_point(field);
  std::array<char, 128> buffer;
  if (field.size() > buffer.size()) return std::nullopt;
  for (std::size_t index = 0; index < field.size(); ++index) {
    if (field[index] == '.') return std::nullopt;
    buffer[index] = field[index] == decimal_mark ? '.' : field[index];
  }
  return parse_with_decimal_point({buffer.data(), field.size()});
}

std::string_view trim_white_space(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

bool equals_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, to_lower, to_lower);
}

}  // namespace vitgen
