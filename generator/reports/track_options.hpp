// Genome tracks: the BED and bedGraph reports.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "generator/formats/chromosome_sizes.hpp"
#include "generator/reports/report_formatter.hpp"

namespace vitgen {

struct TrackOptions {
  /// The bases per step. It overrides RecordInfo::bin_size.
  std::optional<std::uint64_t> bin_size{};
  /// The rows of a sequence that is listed here are clipped to its size.
  ChromosomeSizes chromosome_sizes{};
  /// BED keeps only this label's rows, and bedGraph shows its posterior.
  std::optional<std::string> label{};
  /// Rows of fewer bases are dropped.
  std::uint64_t min_length = 1;
};

/// Both throw Error if `options.label` is not a label of the model; bedGraph requires one.
std::unique_ptr<ReportFormatter> make_bed_formatter(const Names& names, TrackOptions options = {});
std::unique_ptr<ReportFormatter> make_bedgraph_formatter(const Names& names, TrackOptions options,
                                                         int decimal_count);

}  // namespace vitgen
