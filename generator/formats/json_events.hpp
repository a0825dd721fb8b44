// A streaming (SAX-style) JSON parser, so that a large file is never loaded into memory.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "runtime/io/byte_source.hpp"

namespace vitgen::json {

struct Event {
  enum class Type : std::uint8_t { array, object, close, key, string, number, boolean, null };

  Type type = Type::null;
  /// The number of enclosing arrays and objects. For `close`, it excludes the one being closed.
  std::size_t depth = 0;
  std::uint64_t line = 0;
  /// It may be NaN or infinite, from the literals that Python's json module writes.
  double number = 0;
  /// The text of a key or string, or the token of another scalar. Valid only during the callback.
  std::string_view text{};
  /// Whether `number` is 0 although its token is not.
  bool is_underflow = false;

  [[nodiscard]] bool opens_container() const { return type == Type::array || type == Type::object; }
};

/// Calls `callback` for each event. Throws Error for invalid JSON, or if the nesting depth or a
/// token's size exceeds its limit.
void for_each_event(ByteSource& source, const std::function<void(const Event&)>& callback);

/// Returns `text` as a JSON string, in double quotes.
std::string format_json_string(std::string_view text);

}  // namespace vitgen::json
