#include "runtime/io/chromhmm_fields.hpp"

#include <algorithm>
#include <string>

#include "runtime/core/field_values.hpp"

namespace vitgen {
std::string_view peek_chromhmm_line(ByteSource& source) {
  std::string_view text = source.peek_bytes();
  if (find_line_end(text) == text.size()) text = source.peek_bytes(ByteSource::kBufferCapacity);
  const std::size_t length = find_line_end(text);
  if (length < ByteSource::kBufferCapacity) return text.substr(0, length);
  source.throw_error("a line exceeds the limit of " + std::to_string(ByteSource::kBufferCapacity) +
                     " bytes");
}

std::vector<std::string_view> split_chromhmm_fields(std::string_view line) {
  line = trim_white_space(line);
  const char separator = line.find('\t') == std::string_view::npos ? ' ' : '\t';
  std::vector<std::string_view> fields;
  while (!line.empty()) {
    const std::size_t end = std::min(line.find(separator), line.size());
    fields.push_back(trim_white_space(line.substr(0, end)));
    line = trim_white_space(line.substr(end));
  }
  return fields;
}

}  // namespace vitgen
