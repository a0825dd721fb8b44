// Reads text for a model with one feature: a sequence on each line, with white space between steps.
#pragma once

#include <memory>
#include <string_view>

#include "runtime/io/record_reader.hpp"

namespace vitgen {

/// Returns whether `text` is a single line of several numbers, which cannot be a one-column table.
bool is_single_feature_line(std::string_view text);

std::unique_ptr<RecordReader> create_feature_text_reader(ByteSource source);

}  // namespace vitgen
