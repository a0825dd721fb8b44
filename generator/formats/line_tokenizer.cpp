#include "generator/formats/line_tokenizer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

std::optional<double> parse_finite_number(std::string_view token) {
  const std::optional<double> value = parse_number<double>(token);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

/// A fast path for the format d.ddddd, which nearly every number has. Parsing dominates the time to
/// search few targets with many profiles. The quotient is rounded exactly as by from_chars.
bool parse_fixed_width_number(std::string_view& text, double& value) {
  constexpr std::size_t kLength = 7;
  if (text.size() < kLength || text[1] != '.' || (text.size() > kLength && text[kLength] != ' ')) {
    return false;
  }
  unsigned scaled_value = 0;
  unsigned max_digit = 0;
  for (const std::size_t index : {0, 2, 3, 4, 5, 6}) {
    const unsigned digit = static_cast<unsigned char>(text[index] - '0');
    max_digit = std::max(max_digit, digit);
    scaled_value = scaled_value * 10 + digit;
  }
  if (max_digit > 9) return false;
  value = scaled_value / 1e5;
  text.remove_prefix(kLength);
  return true;
}

}  // namespace

LineTokenizer::LineTokenizer(ByteSource source) : source_(std::move(source)) {
  source_.check_text_encoding();
}

bool LineTokenizer::advance_line() {
  do {
    source_.skip_bytes(std::exchange(line_length_, 0));
    if (line_number_ != 0) source_.skip_line();
    if (!source_.skip_whitespace()) return false;
    line_number_ = source_.get_line_number();
    // Only free-text lines exceed this length, and they are truncated.
    const std::string_view text = source_.peek_bytes(kMaxNameBytes).substr(0, kMaxNameBytes);
    line_length_ = find_line_end(text);
    unread_text_ = text.substr(0, line_length_);
    // Concatenated files can have a UTF-8 byte-order mark at the start of any line.
    consume_prefix(kUtf8Bom);
  } while (unread_text_.empty() || unread_text_.starts_with('#'));
  return true;
}

void LineTokenizer::skip_whitespace() {
  while (!unread_text_.empty() && is_space(unread_text_[0])) unread_text_.remove_prefix(1);
}

std::string_view LineTokenizer::peek_token() const {
  return unread_text_.substr(0,
                             std::ranges::find_if(unread_text_, is_space) - unread_text_.begin());
}

std::string_view LineTokenizer::read_token() {
  const std::string_view text = peek_token();
  unread_text_.remove_prefix(text.size());
  skip_whitespace();
  return text;
}

std::string_view LineTokenizer::read_remaining_text() {
  while (!unread_text_.empty() && is_space(unread_text_.back())) unread_text_.remove_suffix(1);
  return std::exchange(unread_text_, {});
}

bool LineTokenizer::consume_prefix(std::string_view prefix) {
  if (!unread_text_.starts_with(prefix)) return false;
  unread_text_.remove_prefix(prefix.size());
  skip_whitespace();
  return true;
}

double LineTokenizer::read_number(std::string_view description) {
  const std::string_view text = read_token();
  const std::optional<double> value = parse_finite_number(text);
  if (!value)
    throw_parse_error(fmt::format("{} must be a number, but is {}", description, quote_text(text)));
  return *value;
}

void LineTokenizer::read_costs(std::span<double> costs, std::string_view description) {
  for (double& cost : costs) {
    if (parse_fixed_width_number(unread_text_, cost)) {
      skip_whitespace();
      continue;
    }
    const std::string_view text = read_token();
    if (text.empty()) {
      throw_parse_error(
          fmt::format("expected {} {}, but the line has {}; the file is truncated or corrupt",
                      costs.size(), description, &cost - costs.data()));
    }
    const std::optional<double> value =
        text == "*" ? std::numeric_limits<double>::infinity() : parse_finite_number(text);
    if (!value || *value < 0) {
      throw_parse_error(
          fmt::format("{} is invalid in the {}; expected -ln p, which is at least 0, or '*'",
                      quote_text(text), description));
    }
    cost = *value;
  }
}

}  // namespace vitgen
