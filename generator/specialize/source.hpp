// Formatters for fragments of generated source. They do not depend on Clang.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "generator/specialize/request.hpp"
#include "generator/specialize/specialize.hpp"

namespace vitgen {

/// Formats `value` as a locale-independent literal that round-trips exactly. Infinity is supported;
/// NaN throws std::logic_error.
std::string format_real_literal(double value);
std::string format_real_literal(float value);

/// Formats arbitrary bytes as an escaped string literal of printable ASCII.
std::string format_string_literal(std::string_view text);

/// Returns a `#define` or an `#undef` line for each macro.
std::string define_macros(std::span<const Macro> macros);
std::string undefine_macros(std::span<const Macro> macros);

/// Returns `declaration[] = {...};` with one element for each line of `values`, wrapped at 100
/// columns. This is much faster than format_source on a large table.
std::string define_array(std::string_view declaration, std::string_view values);

/// Defines each constant as `alignas(64) QUALIFIERS type name[] = {...};` in its namespace.
std::string define_constants(std::span<const ConstantArray> constants,
                             std::string_view qualifiers = "constexpr");

/// Concatenates the macro definitions, the preludes and the residual code.
std::string create_translation_unit(const SpecializationRequest& request,
                                    const ResidualCode& residual);

}  // namespace vitgen
