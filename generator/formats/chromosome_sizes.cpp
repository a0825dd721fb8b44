#include "generator/formats/chromosome_sizes.hpp"

#include <utility>

#include "generator/formats/line_tokenizer.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {

ChromosomeSizes read_chromosome_sizes(ByteSource source) {
  LineTokenizer lines(std::move(source));
  ChromosomeSizes sizes;
  while (lines.advance_line()) {
    std::string_view name = lines.read_token();
    // R's write.table quotes names by default.
    if (name.size() > 2 && name.starts_with('"') && name.ends_with('"'))
      name = name.substr(1, name.size() - 2);
    const std::string_view size_text = lines.read_token();
    const auto size = parse_number<std::uint64_t>(size_text);
    if (!size || *size == 0) {
      lines.throw_parse_error(
          "expected a name and a positive integer size, separated by a tab, but " +
          quote_text(name) + " is followed by " +
          (size_text.empty() ? "nothing" : quote_text(size_text)));
    }
    if (sizes.emplace(name, *size).first->second != *size)
      lines.throw_parse_error(quote_text(name) + " is listed twice, with different sizes");
  }
  if (sizes.empty()) lines.throw_parse_error("the file lists no chromosome sizes");
  return sizes;
}

}  // namespace vitgen
