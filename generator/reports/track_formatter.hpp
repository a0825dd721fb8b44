// The row logic that BED and bedGraph share: runs of equal values, gaps, coordinates and filters.
// `Values` defines the fourth column:
//   kStepData                  the data that it reads
//   find_runs(block, writer)   calls writer.append_run for consecutive runs that cover `block`
//   is_selected(value)         whether runs of `value` are written
//   write_cell(cursor, value)  writes a tab, the value and a newline: get_max_cell_size() at most
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include "generator/reports/track_options.hpp"

namespace vitgen {

/// The maximum length of the block passed to `find_runs`.
inline constexpr std::size_t kTrackBlockSteps = 4096;

/// Merges adjacent runs of equal values, and writes each complete run as a row.
template <class Values>
class RunWriter {
 public:
  /// `cursor` must have capacity for all rows.
  RunWriter(const Values& values, const TrackOptions& options, const RecordInfo& record,
            const PendingRuns& runs, char* cursor)
      : values_(values),
        name_(record.name),
        bin_size_(options.bin_size.value_or(record.bin_size)),
        min_length_(std::max<std::uint64_t>(options.min_length, 1)),
        runs_(runs),
        cursor_(cursor) {
    if (options.chromosome_sizes.empty()) return;
    const auto entry = options.chromosome_sizes.find(std::string_view(name_.data, name_.size));
    if (entry != options.chromosome_sizes.end()) max_end_ = entry->second;
  }

  void append_run(Run run) {
    if (run.start == runs_.last_run.end && run.value == runs_.last_run.value) {
      runs_.last_run.end = run.end;
      return;
    }
    close_run();
    runs_.last_run = run;
  }

  void close_run() {
    const Run run = std::exchange(runs_.last_run, {});
    if (run.size() == 0) return;
    if (runs_.defers_first_run && runs_.first_run.size() == 0) {
      runs_.first_run = run;
    } else {
      write_row(run);
    }
  }

  [[nodiscard]] const PendingRuns& get_pending_runs() const { return runs_; }
  [[nodiscard]] char* get_cursor() const { return cursor_; }

 private:
  void write_row(Run run) {
    const std::uint64_t start = std::min(run.start * bin_size_, max_end_);
    const std::uint64_t end = std::min(run.end * bin_size_, max_end_);
    if (end - start < min_length_ || !values_.is_selected(run.value)) return;
    char* cursor = write_text(cursor_, name_);
    *cursor = '\t';
    cursor = write_position(cursor + 1, position_formatter_.format_position(start));
    *cursor = '\t';
    cursor = write_position(cursor + 1, position_formatter_.format_position(end));
    cursor_ = values_.write_cell(cursor, run.value);
  }

  const Values& values_;
  PaddedText name_;
  std::uint64_t bin_size_;
  std::uint64_t min_length_;
  std::uint64_t max_end_ = std::numeric_limits<std::uint64_t>::max();
  PendingRuns runs_;
  char* cursor_;
  PositionFormatter position_formatter_;
};

template <class Values>
class TrackFormatter final : public ReportFormatter {
 public:
  TrackFormatter(Values values, TrackOptions options)
      : values_(std::move(values)), options_(std::move(options)) {}

  [[nodiscard]] std::string get_header() const override { return {}; }
  [[nodiscard]] StepData get_step_data() const override { return Values::kStepData; }
  [[nodiscard]] std::size_t get_max_step_bytes(PaddedText name) const override {
    return name.size + (2 * (kMaxNumberLength + 1)) + values_.get_max_cell_size();
  }
  [[nodiscard]] std::size_t get_max_end_bytes(PaddedText name) const override {
    return get_max_step_bytes(name);
  }

  void write_segment(const RecordInfo& record, const Segment& segment, PendingRuns& runs,
                     TextBuffer& out) const override {
    const std::uint64_t segment_end = segment.position + segment.length;
    auto gap = std::ranges::upper_bound(record.gaps, segment.position, {}, &Interval::end);
    for (std::uint64_t start = segment.position; start < segment_end;) {
      const std::uint64_t gap_start = gap == record.gaps.end() ? segment_end : gap->start;
      if (gap_start <= start) {
        start = (gap++)->end;
        continue;
      }
      const std::uint64_t end = std::min({start + kTrackBlockSteps, gap_start, segment_end});
      const Segment block = segment.get_subsegment(start - segment.position, end - start);
      write_rows(record, block.length, runs, out,
                 [&](RunWriter<Values>& writer) { values_.find_runs(block, writer); });
      start = end;
    }
  }

  void join_runs(const RecordInfo& record, const PendingRuns& next_runs, PendingRuns& runs,
                 TextBuffer& out) const override {
    write_rows(record, 2, runs, out, [&](RunWriter<Values>& writer) {
      if (next_runs.first_run.size() > 0) {
        writer.append_run(next_runs.first_run);
        writer.close_run();
      }
      if (next_runs.last_run.size() > 0) writer.append_run(next_runs.last_run);
    });
  }

  void write_record_end(const RecordInfo& record, const Summary& /*summary*/, PendingRuns& runs,
                        TextBuffer& out) const override {
    write_rows(record, 1, runs, out, [](RunWriter<Values>& writer) { writer.close_run(); });
  }

 private:
  /// `flatten` keeps the writer in registers, where writes of text cannot alias it.
  template <class Function>
  [[gnu::flatten]] void write_rows(const RecordInfo& record, std::size_t max_row_count,
                                   PendingRuns& runs, TextBuffer& out, Function append_runs) const {
    RunWriter<Values> writer(values_, options_, record, runs,
                             out.reserve_bytes(max_row_count * get_max_step_bytes(record.name)));
    append_runs(writer);
    runs = writer.get_pending_runs();
    out.commit_bytes(writer.get_cursor());
  }

  Values values_;
  TrackOptions options_;
};

}  // namespace vitgen
