#include "generator/specialize/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace vitgen {
namespace {

template <class Real>
std::string format_shortest_literal(Real value, std::string_view infinity,
                                    std::string_view suffix) {
  if (std::isnan(value)) throw std::logic_error("cannot format NaN as a literal");
  if (std::isinf(value)) return fmt::format("{}{}", value < 0 ? "-" : "", infinity);
  const std::string digits = fmt::format("{}", value);
  const bool is_integral = digits.find_first_of(".e") == std::string::npos;
  return fmt::format("{}{}{}", digits, is_integral ? ".0" : "", suffix);
}

}  // namespace

std::string format_real_literal(double value) {
  return format_shortest_literal(value, "__builtin_huge_val()", "");
}
std::string format_real_literal(float value) {
  return format_shortest_literal(value, "__builtin_huge_valf()", "F");
}

std::string format_string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char character : text) {
    // `?` is escaped because two of them start a trigraph. Octal escapes end after three digits.
    if (character == '"' || character == '\\' || character == '?') literal += '\\';
    const auto byte = static_cast<unsigned char>(character);
    literal +=
        byte >= ' ' && byte <= '~' ? std::string(1, character) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

std::string define_macros(std::span<const Macro> macros) {
  std::string text;
  for (const Macro& macro : macros) text += fmt::format("#define {} {}\n", macro.name, macro.value);
  return text;
}

std::string undefine_macros(std::span<const Macro> macros) {
  std::string text;
  for (const Macro& macro : macros) text += fmt::format("#undef {}\n", macro.name);
  return text;
}

std::string define_array(std::string_view declaration, std::string_view values) {
  constexpr std::size_t kColumnLimit = 100;
  constexpr std::string_view kIndent = "\n   ";
  std::string text = fmt::format("{}[] = {{", declaration);
  const std::size_t header_length = text.size();
  std::size_t column = kColumnLimit;
  while (!values.empty()) {
    const std::string_view value = values.substr(0, values.find('\n'));
    values.remove_prefix(std::min(values.size(), value.size() + 1));
    if (column + value.size() + 2 > kColumnLimit) {
      text += kIndent;
      column = kIndent.size() - 1;
    }
    text.append(" ").append(value).append(",");
    column += value.size() + 2;
  }
  if (text.size() > kColumnLimit) return text + "\n};\n";
  text.back() = '}';
  return text.erase(header_length, kIndent.size() + 1) + ";\n";
}

std::string define_constants(std::span<const ConstantArray> constants,
                             std::string_view qualifiers) {
  std::string text;
  for (std::size_t index = 0; index < constants.size(); ++index) {
    const ConstantArray& constant = constants[index];
    if (index == 0 || constants[index - 1].scope != constant.scope) {
      text += fmt::format("namespace {} {{\n", constant.scope);
    }
    text +=
        define_array(fmt::format("alignas(64) {} {} {}", qualifiers, constant.type, constant.name),
                     constant.values);
    if (index + 1 == constants.size() || constants[index + 1].scope != constant.scope) {
      text += fmt::format("}}  // namespace {}\n\n", constant.scope);
    }
  }
  return text;
}

std::string create_translation_unit(const SpecializationRequest& request,
                                    const ResidualCode& residual) {
  std::string text = define_macros(request.macros);
  for (const TemplateFile& file : request.preludes) text.append(file.text).append("\n");
  return text.append(residual.declarations).append(residual.function);
}

}  // namespace vitgen
