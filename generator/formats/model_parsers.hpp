// The parsers that read_model dispatches to. Each returns an unvalidated Model for validate_model,
// and allocates memory only for data that it has read, never for a size that a header declares.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "generator/formats/model_reader.hpp"

namespace vitgen {

Model parse_json(ByteSource& source, const WarningHandler& warn);
Model parse_chmm(ByteSource& source, const WarningHandler& warn);
Model parse_mahout(ByteSource& source);
Model parse_chromhmm(ByteSource& source);

/// Returns whether `text` starts with the header of a ChromHMM model: two counts and a letter.
bool has_chromhmm_header(std::string_view text);

/// Parses a token on the current line of `source`. Throws Error unless it is a probability.
double parse_probability(std::string_view token, const ByteSource& source);

/// `.chmm` stores no names: 4 symbols are DNA, 20 are protein, and any other count are numbered.
std::vector<std::string> create_chmm_alphabet(std::size_t symbol_count);

}  // namespace vitgen
