// The main output of hmmsearch and hmmscan.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "generator/search/hmmer_search.hpp"

namespace vitgen {

struct HmmerTextOptions {
  /// Lines are not limited if it is unset.
  std::optional<std::size_t> line_width = 120;
  bool shows_alignments = true;
  bool prefers_accessions = false;
};

std::string_view get_name(HmmerProgram program);

/// The HMMER release whose output is reproduced, followed by vitgen's version.
std::string_view get_hmmer_version();

/// The lines that identify the program, which parsers expect first.
std::string format_hmmer_banner(HmmerProgram program);

/// Formats a query's hits, domains, alignments and statistics, but not the `//` line that ends it.
std::string format_query_text(const QueryResult& result, const HmmerOptions& options,
                              const HmmerTextOptions& text_options);

}  // namespace vitgen
