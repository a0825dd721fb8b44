// The lines and fields of ChromHMM's model and input files.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/io/byte_source.hpp"

namespace vitgen {

/// Returns the rest of the current line without consuming it. Throws Error if it does not fit in
/// the source's buffer.
std::string_view peek_chromhmm_line(ByteSource& source);

/// Splits `line` at tabs or, if it has none, at spaces. Trims each field and omits empty ones.
std::vector<std::string_view> split_chromhmm_fields(std::string_view line);

}  // namespace vitgen
