#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "generator/cli/decode/input_batch.hpp"
#include "generator/cli/decode/record_algorithm.hpp"
#include "generator/cli/output_file.hpp"
#include "generator/reports/track_options.hpp"

namespace vitgen::cli {

/// What to compute for each record, and how to print it.
struct Report {
  RecordAlgorithm& algorithm;
  const ReportFormatter& formatter;
  /// The code of N, if the report omits assembly gaps.
  std::optional<std::uint8_t> gap_code{};
  /// Sequences that exceed their size here get a warning.
  const TrackOptions* track_options = nullptr;
};

/// Processes all inputs in order and writes the report. While one batch is processed, idle threads
/// read the next batch and write the previous one's output. If an input is invalid, `out` contains
/// only complete sequences.
void write_report(const Decoder& decoder, const Inputs& inputs, const Report& report,
                  const Options& options, OutputFile& out);

/// Prints a warning if `result` shows that the sequence of `length` steps has probability 0.
void warn_if_impossible(std::string_view path, std::string_view name, std::uint64_t length,
                        const Result& result);

}  // namespace vitgen::cli
