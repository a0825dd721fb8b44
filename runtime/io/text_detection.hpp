#pragma once

#include "runtime/io/byte_source.hpp"
#include "runtime/io/encoding.hpp"

namespace vitgen {

/// For a model that reads symbols: whether the first lines of `source` prove that it is a table,
/// with one step per row, instead of text, with one sequence per line. Throws an Error that names
/// both readings if the lines fit both. Consumes nothing.
bool is_symbol_table(ByteSource& source, const Encoding& encoding);

}  // namespace vitgen
