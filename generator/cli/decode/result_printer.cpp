#include "generator/cli/decode/result_printer.hpp"

#include <algorithm>
#include <utility>

#include "runtime/support/parallel.hpp"

namespace vitgen::cli {
namespace {

/// Sizes are worst-case estimates, so a part with this estimate usually fits in the CPU cache.
constexpr std::size_t kMaxPartBytes = std::size_t{4} << 20;
constexpr std::size_t kMaxPartRecordCount = 2048;

/// Presents each record of a batch as the arguments of a ReportFormatter.
class BatchRecords {
 public:
  BatchRecords(const InputBatch& batch, const BatchResults& results,
               const ReportFormatter& formatter, std::optional<std::uint8_t> gap_code)
      : batch_(batch),
        results_(results),
        includes_impossible_steps_(formatter.needs_impossible_steps()),
        gap_code_(gap_code),
        cost_count_(results.costs.size() / batch.records.size()) {}

  /// `first_step` is the total length of the preceding records.
  [[nodiscard]] Segment get_segment(std::size_t index, std::size_t first_step) const {
    if (results_.steps.length == 0 ||
        (results_.results[index].died_at && !includes_impossible_steps_))
      return {};
    Segment segment = results_.steps.get_subsegment(first_step, batch_.sequences[index].length);
    segment.position = 0;
    return segment;
  }

  /// Calls `function` with the record's RecordInfo and Summary.
  template <class Function>
  void visit_record(std::size_t index, Function function) const {
    const Sequence& sequence = batch_.sequences[index];
    GapFinder gap_finder(gap_code_.value_or(0));
    if (gap_code_ && sequence.length >= kMinGapLength)
      gap_finder.scan_block({static_cast<const std::uint8_t*>(sequence.data), sequence.length});
    const InputBatch::Record& record = batch_.records[index];
    function(RecordInfo{batch_.get_record_name(record), record.bin_size, gap_finder.get_gaps()},
             ReportFormatter::Summary{sequence.length, results_.results[index],
                                      results_.costs.subspan(index * cost_count_, cost_count_)});
  }

 private:
  const InputBatch& batch_;
  const BatchResults& results_;
  bool includes_impossible_steps_;
  std::optional<std::uint8_t> gap_code_;
  std::size_t cost_count_;
};

/// The index of a record in its batch, and the total length of the preceding records.
struct RecordOffset {
  std::size_t index = 0;
  std::size_t step = 0;
};

}  // namespace

ResultPrinter::ResultPrinter(const ReportFormatter& formatter, std::optional<std::uint8_t> gap_code,
                             OutputQueue& output_queue, Options options)
    : formatter_(formatter),
      gap_code_(gap_code),
      output_queue_(output_queue),
      options_(std::move(options)) {
  const auto worker_count = static_cast<std::size_t>(get_thread_count(options_));
  part_buffers_.resize(worker_count == 1 ? 1 : 8 * worker_count);
  max_part_bytes_ = std::min(kMaxPartBytes, compute_buffer_budget(options_) / part_buffers_.size());
}

void ResultPrinter::print_parts(std::size_t part_count, const PartFormatter& format_part,
                                const PartFormatter& format_prefix) {
  for (std::size_t first = 0; first < part_count; first += part_buffers_.size()) {
    const std::size_t parallel_part_count = std::min(part_buffers_.size(), part_count - first);
    parallel_for(parallel_part_count, options_, [&](std::size_t part_index) {
      // Format into a local buffer: adjacent elements of `part_buffers_` share a cache line.
      TextBuffer text = output_queue_.acquire_buffer();
      format_part(first + part_index, text);
      part_buffers_[part_index] = std::move(text);
    });
    for (std::size_t part_index = 0; part_index < parallel_part_count; ++part_index) {
      TextBuffer prefix;
      if (format_prefix) format_prefix(first + part_index, prefix);
      output_queue_.enqueue_text(std::move(part_buffers_[part_index]),
                                 std::string(prefix.get_view()));
    }
  }
}

void ResultPrinter::print_segment(const RecordInfo& record, const Segment& segment) {
  const std::size_t steps_per_part =
      std::max<std::size_t>(1, max_part_bytes_ / formatter_.get_max_step_bytes(record.name));
  std::vector<PendingRuns> part_runs(part_buffers_.size());
  print_parts(
      (segment.length + steps_per_part - 1) / steps_per_part,
      [&](std::size_t part_index, TextBuffer& text) {
        const std::size_t first = part_index * steps_per_part;
        PendingRuns runs{.defers_first_run = true};
        formatter_.write_segment(
            record, segment.get_subsegment(first, std::min(steps_per_part, segment.length - first)),
            runs, text);
        part_runs[part_index % part_runs.size()] = runs;
      },
      [&](std::size_t part_index, TextBuffer& text) {
        formatter_.join_runs(record, part_runs[part_index % part_runs.size()], pending_runs_, text);
      });
}

void ResultPrinter::print_record_end(const RecordInfo& record,
                                     const ReportFormatter::Summary& summary) {
  print_parts(1, [&](std::size_t, TextBuffer& text) {
    formatter_.write_record_end(record, summary, pending_runs_, text);
  });
}

void ResultPrinter::print_batch(const InputBatch& batch, const BatchResults& results) {
  const BatchRecords records(batch, results, formatter_, gap_code_);
  const auto get_next_offset = [&](RecordOffset offset) {
    return RecordOffset{offset.index + 1, offset.step + batch.sequences[offset.index].length};
  };
  // Part p consists of the records in [part_boundaries[p], part_boundaries[p + 1]).
  std::vector<RecordOffset> part_boundaries(1);
  const auto format_part = [&](std::size_t part_index, TextBuffer& text) {
    for (RecordOffset offset = part_boundaries[part_index];
         offset.index < part_boundaries[part_index + 1].index; offset = get_next_offset(offset)) {
      records.visit_record(offset.index, [&](const RecordInfo& record, const auto& summary) {
        const Segment segment = records.get_segment(offset.index, offset.step);
        PendingRuns runs;
        if (segment.length > 0) formatter_.write_segment(record, segment, runs, text);
        formatter_.write_record_end(record, summary, runs, text);
      });
    }
  };
  const auto print_records_before = [&](RecordOffset end) {
    part_boundaries.push_back(end);
    print_parts(part_boundaries.size() - 1, format_part);
  };

  std::size_t part_bytes = 0;
  RecordOffset offset;
  for (; offset.index < batch.records.size(); offset = get_next_offset(offset)) {
    const PaddedText name = batch.get_record_name(batch.records[offset.index]);
    const std::size_t segment_bytes =
        batch.sequences[offset.index].length * formatter_.get_max_step_bytes(name);
    if (segment_bytes > max_part_bytes_) {
      print_records_before(offset);
      records.visit_record(offset.index, [&](const RecordInfo& record, const auto& summary) {
        begin_record();
        print_segment(record, records.get_segment(offset.index, offset.step));
        print_record_end(record, summary);
      });
      part_boundaries = {get_next_offset(offset)};
      part_bytes = 0;
      continue;
    }
    const std::size_t record_bytes = segment_bytes + formatter_.get_max_end_bytes(name);
    part_bytes += record_bytes;
    const std::size_t part_record_count = offset.index - part_boundaries.back().index;
    if (part_record_count > 0 &&
        (part_bytes > max_part_bytes_ || part_record_count == kMaxPartRecordCount)) {
      part_boundaries.push_back(offset);
      part_bytes = record_bytes;
    }
  }
  print_records_before(offset);
}

}  // namespace vitgen::cli
