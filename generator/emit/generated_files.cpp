#include "generator/emit/generated_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "vitgen/contract.hpp"

namespace vitgen {
namespace {

/// Formats `banner` as a line comment wrapped to 100 columns.
std::string format_banner_comment(std::string_view banner) {
  constexpr std::size_t kMaxTextWidth = 97;
  std::string text = std::string(kGeneratedFilePrefix) + VITGEN_VERSION ". Do not edit.\n//\n";
  while (!banner.empty()) {
    std::string_view line = banner.substr(0, banner.find('\n'));
    if (line.size() > kMaxTextWidth) line = line.substr(0, line.rfind(' ', kMaxTextWidth));
    banner.remove_prefix(std::min(banner.size(), line.size() + 1));
    text += line.empty() ? "//\n" : fmt::format("// {}\n", line);
  }
  return text;
}

}  // namespace

GeneratedFile create_header_file(const OutputNames& naming, std::string_view banner,
                                 const ModelDeclaration& declaration) {
  constexpr std::string_view kFileTemplate = R"({opening}#pragma once

#include "{header}"

#if VITGEN_CONTRACT_VERSION != {version}
#error "This code was generated for version {version} of vitgen's kernel contract; generate it again."
#endif

namespace {space} {{

/// Returns the model to pass to {user}. It has static storage duration.
const ::{type}& model();

}}  // namespace {space}
)";
  return {naming.name + ".hpp",
          fmt::format(
              kFileTemplate, fmt::arg("opening", format_banner_comment(banner)),
              fmt::arg("header", declaration.header), fmt::arg("version", VITGEN_CONTRACT_VERSION),
              fmt::arg("space", naming.name_space), fmt::arg("user", declaration.consumer_class),
              fmt::arg("type", declaration.type))};
}

GeneratedFile create_source_file(const OutputNames& naming, std::string_view extension,
                                 std::string_view banner, std::string_view body,
                                 const ModelDeclaration& declaration, std::string_view includes) {
  constexpr std::string_view kFileTemplate = R"({opening}
#include "{name}.hpp"
{includes}
namespace {space} {{
namespace {{

{body}
}}  // namespace

const ::{type}& model() {{ return {value}; }}

}}  // namespace {space}
)";
  return {fmt::format("{}.{}", naming.name, extension),
          fmt::format(kFileTemplate, fmt::arg("opening", format_banner_comment(banner)),
                      fmt::arg("name", naming.name), fmt::arg("includes", includes),
                      fmt::arg("space", naming.name_space), fmt::arg("body", body),
                      fmt::arg("value", declaration.value), fmt::arg("type", declaration.type))};
}

}  // namespace vitgen
