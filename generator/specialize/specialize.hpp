// The partial evaluator. The first call of any function here loads Clang, and throws Error if Clang
// is not installed. A template outside the supported subset throws std::logic_error, whose message
// gives the file and line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "generator/specialize/request.hpp"

namespace vitgen {

/// The output of specialisation. It compiles when appended to the request's macros and preludes.
struct ResidualCode {
  /// The non-function declarations of the template files, verbatim.
  std::string declarations;
  /// The specialised entry function, under its original name.
  std::string function;
};

/// A constant array that residual code reads as `scope::name`.
struct ConstantArray {
  std::string scope;
  std::string name;
  /// The element type. It refers only to built-in types and to structures of the preludes.
  std::string type;
  /// The element initialisers, one per line.
  std::string values;
};

/// Collects the plan's tables as constant arrays, for generated source files.
struct Embedding {
  /// The namespace of newly added tables. Each table is named after its field of the plan.
  std::string scope = "tables";
  /// Plan fields that are always emitted and read by name, even where literals could replace them.
  std::vector<std::string> named_fields{"PT", "PB"};
  /// Each call appends its tables in dependency order, and reuses an identical existing table.
  std::vector<ConstantArray> constants{};
};

/// Specialises `request`. The entry function keeps all its parameters, and reads the tables that
/// remain through the first parameter, the plan.
ResidualCode specialize_template(const SpecializationRequest& request);

/// Specialises `request` and removes the entry function's first parameter. The tables that remain
/// are added to `embedding` and read by name.
ResidualCode specialize_template(const SpecializationRequest& request, Embedding& embedding);

/// Formats `source` with clang-format.
std::string format_source(std::string_view source);

}  // namespace vitgen
