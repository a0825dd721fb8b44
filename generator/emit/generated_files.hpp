// The boilerplate of generated files, common to all targets.
#pragma once

#include <string>
#include <string_view>

#include "generator/emit/naming.hpp"

namespace vitgen {

struct GeneratedFile {
  std::string name;
  std::string text;
};

/// Describes the object that a generated `model()` function returns.
struct ModelDeclaration {
  std::string_view type = "vitgen::CompiledModel";
  /// The runtime header that callers of `model()` need.
  std::string_view header = "vitgen/decoder.hpp";
  /// The class that is constructed from the object.
  std::string_view consumer_class = "vitgen::Decoder";
  /// The expression that `model()` returns.
  std::string_view value = "kModel";
};

/// Creates NAME.hpp, which declares `model()` and checks VITGEN_CONTRACT_VERSION. `banner` is plain
/// text without comment markers. It is not escaped, so it must not contain user-supplied text.
GeneratedFile create_header_file(const OutputNames& naming, std::string_view banner,
                                 const ModelDeclaration& declaration = {});

/// Creates NAME.`extension`. `body` is placed in an unnamed namespace, and must define the names
/// that `declaration.value` uses.
GeneratedFile create_source_file(const OutputNames& naming, std::string_view extension,
                                 std::string_view banner, std::string_view body,
                                 const ModelDeclaration& declaration = {},
                                 std::string_view includes = {});

}  // namespace vitgen
