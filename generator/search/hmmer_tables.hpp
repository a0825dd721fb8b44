// The tabular outputs of hmmsearch and hmmscan. Each function formats the rows of one query,
// after the header lines if `is_first_query` is set.
#pragma once

#include <string>

#include "generator/search/hmmer_search.hpp"

namespace vitgen {

/// --tblout and --domtblout: columns that are aligned with spaces.
std::string format_hit_table(const QueryResult& result, bool is_first_query);
std::string format_domain_table(const QueryResult& result, bool is_first_query);

/// --pfamtblout, which repeats its headers for each query.
std::string format_pfam_table(const QueryResult& result, bool is_first_query);

/// --tsvout and --domtsvout: the same columns separated by tabs, with one header and more digits.
std::string format_hit_tsv(const QueryResult& result, bool is_first_query);
std::string format_domain_tsv(const QueryResult& result, bool is_first_query);

}  // namespace vitgen
