// Reads ChromHMM's *_binary.txt: a line with the cell type and the chromosome, a line of mark
// names, and then one line per bin with 0 (absent), 1 (present) or 2 (missing) for each mark.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/encoding.hpp"
#include "runtime/io/record_reader.hpp"

namespace vitgen {

/// If `text` starts as such a file does, returns its mark names; otherwise an empty vector.
std::vector<std::string> detect_chromhmm_marks(std::string_view text);

/// The record is named after the chromosome, and its features are float64 with NaN for missing.
/// If `encoding` has column names, they select the marks. Concatenated files are several records.
std::unique_ptr<RecordReader> create_chromhmm_reader(ByteSource source, const Encoding& encoding);

}  // namespace vitgen
