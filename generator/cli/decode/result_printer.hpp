#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "generator/cli/decode/input_batch.hpp"
#include "generator/cli/decode/output_queue.hpp"
#include "generator/cli/decode/record_algorithm.hpp"
#include "generator/reports/report_formatter.hpp"

namespace vitgen::cli {

/// Formats results in parallel, in parts of bounded size, and enqueues the text in order.
class ResultPrinter {
 public:
  /// If `gap_code` is set, `print_batch` finds each record's gaps.
  ResultPrinter(const ReportFormatter& formatter, std::optional<std::uint8_t> gap_code,
                OutputQueue& output_queue, Options options);

  /// Prints the complete records of `batch`.
  void print_batch(const InputBatch& batch, const BatchResults& results);

  /// Print one record incrementally.
  void begin_record() { pending_runs_ = {}; }
  void print_segment(const RecordInfo& record, const Segment& segment);
  void print_record_end(const RecordInfo& record, const ReportFormatter::Summary& summary);

 private:
  using PartFormatter = std::function<void(std::size_t, TextBuffer&)>;

  /// Calls `format_part` in parallel for each index below `part_count`; each call writes up to
  /// `max_part_bytes_`. `format_prefix`, if set, is then called in order and precedes each part.
  void print_parts(std::size_t part_count, const PartFormatter& format_part,
                   const PartFormatter& format_prefix = {});

  const ReportFormatter& formatter_;
  std::optional<std::uint8_t> gap_code_;
  OutputQueue& output_queue_;
  Options options_;
  std::size_t max_part_bytes_;
  /// One buffer for each part of a parallel loop.
  std::vector<TextBuffer> part_buffers_;
  PendingRuns pending_runs_;
};

}  // namespace vitgen::cli
