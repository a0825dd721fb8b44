// Recognises the file formats that users may pass by mistake, so that an error can name them.
#pragma once

#include <cstdint>

#include "runtime/io/byte_source.hpp"

namespace vitgen {

enum class ExpectedContent : std::uint8_t { sequences, model, profiles };

/// Throws an Error that names the format and a remedy if `source` is in a known format that vitgen
/// does not read as `expected_content`. Consumes nothing.
void reject_foreign_format(ByteSource& source, ExpectedContent expected_content);

}  // namespace vitgen
