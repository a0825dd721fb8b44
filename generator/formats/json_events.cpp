// A large model consists almost entirely of numbers. The streaming libraries that allow comments
// parse them several times slower than from_chars does in place, so nlohmann/json is used only for
// uncommon tokens: out-of-range numbers, and strings that are escaped, non-ASCII or not buffered.
#include "generator/formats/json_events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>

#include "generator/model/limits.hpp"
#include "runtime/support/text.hpp"

namespace vitgen::json {
namespace {

using Type = Event::Type;

constexpr SizeLimit kTokenSizeLimit{std::uint64_t{32} << 20,
                                    "bytes in one string, or between two values"};

/// The result of `peek_next_token` at end of file. A NUL byte also ends the input.
constexpr char kEndOfInput = 0;

/// The last three are not valid JSON, but Python's json module writes them.
constexpr std::array<Event, 6> kLiterals{{
    {.type = Type::boolean, .text = "true"},
    {.type = Type::boolean, .text = "false"},
    {.type = Type::null, .text = "null"},
    {.type = Type::number, .number = std::numeric_limits<double>::quiet_NaN(), .text = "NaN"},
    {.type = Type::number, .number = std::numeric_limits<double>::infinity(), .text = "Infinity"},
    {.type = Type::number, .number = -std::numeric_limits<double>::infinity(), .text = "-Infinity"},
}};

/// Checks JSON's number syntax, since from_chars also accepts `01`, `1.` and `-inf`.
bool starts_as_json_number(std::string_view text) {
  const std::size_t first = text[0] == '-' ? 1 : 0;
  std::size_t end = first;
  while (end < text.size() && is_digit(text[end])) ++end;
  if (end == first || (end > first + 1 && text[first] == '0')) return false;
  return end == text.size() || text[end] != '.' ||
         (end + 1 < text.size() && is_digit(text[end + 1]));
}

class JsonParser {
 public:
  JsonParser(ByteSource& source, const std::function<void(const Event&)>& callback)
      : source_(source), callback_(callback) {}

  void parse_document() {
    source_.skip_bom();
    parse_value(0);
    if (peek_next_token() != kEndOfInput) throw_unexpected_token("the end of the file");
  }

 private:
  // NOLINTBEGIN(misc-no-recursion): kNestingLimit bounds the depth
  void parse_value(std::size_t depth) {
    const char first = peek_next_token();
    if (is_digit(first) || first == '-') {
      emit_event(parse_number_token(), depth);
    } else if (first == '"') {
      emit_event({.type = Type::string, .text = parse_string()}, depth);
    } else if (first == '[') {
      parse_members(Type::array, ']', depth);
    } else if (first == '{') {
      parse_members(Type::object, '}', depth);
    } else {
      emit_event(parse_literal(), depth);
    }
  }

  void parse_members(Type type, char closing_bracket, std::size_t depth) {
    source_.skip_bytes(1);
    emit_event({.type = type}, depth);
    if (depth >= kNestingLimit.max_count)
      source_.throw_error(kNestingLimit.format_exceeded_message());
    for (bool has_more = peek_next_token() != closing_bracket; has_more;) {
      if (type == Type::object) parse_key(depth + 1);
      parse_value(depth + 1);
      const char delimiter = peek_next_token();
      has_more = delimiter == ',';
      if (has_more) source_.skip_bytes(1);
      if (has_more && peek_next_token() == closing_bracket)
        throw_syntax_error({&closing_bracket, 1}, "remove the comma before it");
      if (!has_more && delimiter != closing_bracket)
        throw_unexpected_token(std::string("',' or '") + closing_bracket + "'");
    }
    source_.skip_bytes(1);
    emit_event({.type = Type::close}, depth);
  }
  // NOLINTEND(misc-no-recursion)

  void parse_key(std::size_t depth) {
    if (peek_next_token() != '"') throw_unexpected_token("a key in double quotes");
    emit_event({.type = Type::key, .text = parse_string()}, depth);
    if (peek_next_token() != ':') throw_unexpected_token("':'");
    source_.skip_bytes(1);
  }

  void emit_event(Event event, std::size_t depth) {
    event.depth = depth;
    event.line = source_.get_line_number();
    callback_(event);
  }

  /// Skips whitespace and comments, and returns the next byte without consuming it.
  char peek_next_token() {
    previous_token_end_ = source_.get_offset();
    for (;; check_token_size()) {
      const std::string_view text = source_.peek_bytes();
      if (text.empty()) return kEndOfInput;
      if (text[0] == '/') {
        skip_comment();
      } else if (text[0] == ' ' || text[0] == '\t' || text[0] == '\n' || text[0] == '\r') {
        source_.skip_bytes(1, text[0] == '\n' ? 1 : 0);
      } else {
        return text[0];
      }
    }
  }

  void skip_comment() {
    const bool is_line_comment = consume_if_present("//");
    if (!is_line_comment && !consume_if_present("/*"))
      throw_unexpected_token("// or /* for a comment; write a fraction as a decimal");
    for (; is_line_comment || !consume_if_present("*/"); check_token_size()) {
      const std::string_view text = source_.peek_bytes();
      const char byte = text.empty() ? kEndOfInput : text[0];
      if (!is_line_comment && byte == kEndOfInput) throw_unexpected_token("*/");
      source_.skip_bytes(text.empty() ? 0 : 1, byte == '\n' ? 1 : 0);
      if (is_line_comment && (byte == '\n' || byte == '\r' || byte == kEndOfInput)) return;
    }
  }

  void check_token_size() const {
    if (source_.get_offset() - previous_token_end_ > kTokenSizeLimit.max_count)
      source_.throw_error(kTokenSizeLimit.format_exceeded_message());
  }

  bool consume_if_present(std::string_view literal) {
    const bool is_present = source_.peek_bytes(literal.size()).starts_with(literal);
    if (is_present) source_.skip_bytes(literal.size());
    return is_present;
  }

  Event parse_number_token() {
    const std::string_view text = source_.peek_bytes(kMaxNameBytes + 1);
    if (!starts_as_json_number(text)) return parse_literal();
    double result = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), result);
    const std::string_view token(text.begin(), end);
    if (token.size() > kMaxNameBytes)
      source_.throw_error(SizeLimit{kMaxNameBytes, "bytes per number"}.format_exceeded_message());
    if (error != std::errc{}) result = parse_with_library<double>(token);
    source_.skip_bytes(token.size());
    return {.type = Type::number,
            .number = result + 0.0,  // Converts -0.0 to +0.0.
            .text = token,
            .is_underflow = error != std::errc{} && result == 0};
  }

  /// The returned view is valid until the next token is read.
  std::string_view parse_string() {
    const std::string_view text = source_.peek_bytes().substr(1);
    const auto* const end = std::ranges::find_if(
        text, [](char c) { return c == '"' || c == '\\' || static_cast<signed char>(c) < ' '; });
    if (end == text.end() || *end != '"') return parse_escaped_string();
    const std::string_view unescaped_text(text.begin(), end);
    source_.skip_bytes(unescaped_text.size() + 2);
    return unescaped_text;
  }

  std::string_view parse_escaped_string() {
    std::string token = "\"";
    source_.skip_bytes(1);
    for (bool is_escaped = false, is_open = true; is_open && !source_.peek_bytes().empty();
         source_.skip_bytes(1)) {
      check_token_size();
      token += source_.peek_bytes()[0];
      is_open = token.back() != '\n' && (is_escaped || token.back() != '"');
      is_escaped = !is_escaped && token.back() == '\\';
    }
    decoded_string_ = parse_with_library<std::string>(token);
    return decoded_string_;
  }

  template <class Value>
  [[nodiscard]] Value parse_with_library(std::string_view token) const {
    try {
      return nlohmann::json::parse(token).get<Value>();
    } catch (const nlohmann::json::exception& error) {
      // Strip the library's position and its copy of the input from the message.
      std::string_view reason = error.what();
      const std::size_t dash = reason.find(" - ");
      reason = token[0] != '"' ? "a number is too large" : reason.substr(dash + 3);
      throw_syntax_error(token, std::string(reason.substr(0, reason.find("; last read"))));
    }
  }

  Event parse_literal() {
    for (const Event& literal : kLiterals) {
      if (consume_if_present(literal.text)) return literal;
    }
    throw_unexpected_token("a value, such as 0.5");
  }

  [[noreturn]] void throw_unexpected_token(const std::string& expected) {
    const std::string_view text = source_.peek_bytes(30).substr(0, 30);
    if (text.empty())
      source_.throw_error("not valid JSON: unexpected end of input; expected " + expected);
    throw_syntax_error(text.substr(0, find_line_end(text)), "expected " + expected);
  }

  [[noreturn]] void throw_syntax_error(std::string_view context, const std::string& reason) const {
    source_.throw_error("not valid JSON at " + quote_text(context) + ": " + reason);
  }

  ByteSource& source_;
  const std::function<void(const Event&)>& callback_;
  std::string decoded_string_;
  /// The byte offset from which kTokenSizeLimit is measured.
  std::uint64_t previous_token_end_ = 0;
};

}  // namespace

void for_each_event(ByteSource& source, const std::function<void(const Event&)>& callback) {
  JsonParser(source, callback).parse_document();
}

std::string format_json_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < 0x20) {
      result += fmt::format("\\u{:04x}", static_cast<int>(c));
      continue;
    }
    if (c == '"' || c == '\\') result += '\\';
    result += c;
  }
  return result + '"';
}

}  // namespace vitgen::json
