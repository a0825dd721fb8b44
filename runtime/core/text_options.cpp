#include "runtime/core/text_options.hpp"

#include <algorithm>

namespace vitgen {

std::string format_option(OptionSyntax syntax, std::string_view name, std::string_view value) {
  std::string text(name);
  if (syntax != OptionSyntax::python)
    return "--" + text + (value.empty() ? "" : " " + std::string(value));
  std::ranges::replace(text, '-', '_');
  return text + (value.empty() ? "=True" : "=\"" + std::string(value) + '"');
}

}  // namespace vitgen
