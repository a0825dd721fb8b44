// The `posteriors` report, as a table and as a NumPy array.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "generator/reports/report_formatter.hpp"

namespace vitgen {

std::unique_ptr<ReportFormatter> make_posterior_table_formatter(const Names& names,
                                                                int decimal_count);

/// Writes one float64 array for all sequences. Its header has a row count of 0, and must finally
/// be overwritten by `format_posterior_array_header`.
std::unique_ptr<ReportFormatter> make_posterior_array_formatter(std::size_t state_count);

/// Returns the header of an array file of `file_bytes` bytes. All headers have the same size.
std::string format_posterior_array_header(std::size_t state_count, std::uint64_t file_bytes);

}  // namespace vitgen
