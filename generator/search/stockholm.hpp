#pragma once

#include <cstddef>
#include <string>

#include "generator/search/hmmer_search.hpp"

namespace vitgen {

std::size_t count_included_domains(const QueryResult& result);

/// Formats the included domains of a result of hmmsearch, of which there must be at least one, as a
/// multiple alignment in Stockholm format. With `wraps_lines`, it has blocks of 200 columns.
std::string format_stockholm(const QueryResult& result, bool wraps_lines);

}  // namespace vitgen
