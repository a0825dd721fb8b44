#include "generator/cli/decode/pipeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "generator/cli/console.hpp"
#include "generator/cli/decode/result_printer.hpp"
#include "runtime/support/parallel.hpp"
#include "runtime/support/text.hpp"

namespace vitgen::cli {
namespace {

InputBatchLimits compute_batch_limits(const Decoder& decoder, const Inputs& inputs,
                                      const Report& report, std::size_t buffer_budget) {
  // Records shorter than this are decoded in batches, where they share lanes and threads.
  constexpr std::size_t kLongRecordSteps = std::size_t{1} << 20;
  constexpr std::size_t kMaxRecordCount = std::size_t{1} << 15;
  const std::size_t input_bytes = inputs.encoding.get_step_bytes();
  const std::size_t record_bytes =
      256 + (report.formatter.needs_costs() ? decoder.get_graph().state_count * sizeof(double) : 0);
  // A batch can have up to `max_step_count + first_block_size` steps. For posteriors, whose output
  // per step is large, each gets half of the algorithm's buffer. Their blocks are only copied to an
  // ObservationStore, so small ones save page faults.
  constexpr std::size_t kCopiedBlockBytes = std::size_t{4} << 20;
  const std::size_t output_bytes = report.algorithm.get_step_bytes();
  const bool has_large_output = output_bytes > sizeof(State);
  const std::size_t block_size = std::clamp<std::size_t>(
      (has_large_output ? std::min(buffer_budget, kCopiedBlockBytes) : buffer_budget) / input_bytes,
      1, round_up(kLongRecordSteps, report.algorithm.get_preferred_block_size()));
  const std::size_t max_step_count = std::max<std::size_t>(
      1, buffer_budget / std::max(input_bytes, output_bytes * (has_large_output ? 2 : 1)));
  return {.first_block_size =
              std::min(block_size, has_large_output ? max_step_count : 2 * kLongRecordSteps),
          .max_block_size = block_size,
          .max_step_count = max_step_count,
          .max_record_count =
              std::clamp<std::size_t>(buffer_budget / record_bytes, 1, kMaxRecordCount)};
}

class ReportPipeline {
 public:
  ReportPipeline(const Inputs& inputs, const Report& report, const Options& options,
                 OutputFile& out)
      : inputs_(inputs),
        report_(report),
        options_(options),
        output_queue_(out, get_thread_count(options) > 1 ? compute_buffer_budget(options) : 0),
        printer_(report.formatter, report.gap_code, output_queue_, options) {}

  void run_stages(const InputBatchLimits& limits) {
    InputBatchReader reader(inputs_, limits);
    InputBatch current;
    InputBatch next;
    reader.fill_batch(current);
    if (current.exception) std::rethrow_exception(current.exception);
    output_queue_.enqueue_text({}, report_.formatter.get_header());

    for (; !current.is_last; std::swap(current, next)) {
      parallel_for(3, options_, [&](std::size_t stage) {
        if (stage == 0) process_batch(current);
        if (stage == 1) reader.fill_batch(next);
        if (stage == 2) output_queue_.flush_queue();
      });
      if (next.exception) std::rethrow_exception(next.exception);
    }
    process_batch(current);
    output_queue_.flush_queue();
  }

  void discard_partial_output() { output_queue_.roll_back_transaction(); }

 private:
  void process_batch(const InputBatch& batch) {
    if (!batch.records.empty()) process_short_records(batch);
    if (batch.long_record_block) process_long_record_block(batch, *batch.long_record_block);
    processed_step_count_ += batch.get_total_step_count();
    progress_.update_progress(processed_step_count_, batch.fraction);
  }

  void process_short_records(const InputBatch& batch) {
    const BatchResults results = report_.algorithm.run_batch(batch.sequences, batch.step_count);
    for (std::size_t i = 0; i < batch.records.size(); ++i)
      print_record_warnings(batch, batch.records[i], batch.sequences[i].length, results.results[i]);
    printer_.print_batch(batch, results);
  }

  void process_long_record_block(const InputBatch& batch,
                                 const InputBatch::LongRecordBlock& block) {
    record_ = {batch.get_record_name(block.record), block.record.bin_size};
    if (block.is_first_block) {
      output_queue_.begin_transaction();
      length_ = printed_length_ = 0;
      if (report_.gap_code) gap_finder_.emplace(*report_.gap_code);
      printer_.begin_record();
      report_.algorithm.begin_record([this](Segment segment) { print_segment(segment); });
    }
    push_observations(block.observations, block.is_last_block);
    length_ += block.observations.length;
    if (!block.is_last_block) return;

    const BatchResults results = report_.algorithm.finish_record();
    const Result& result = results.results[0];
    if (result.died_at && !report_.formatter.needs_impossible_steps()) {
      output_queue_.roll_back_transaction();
      printer_.begin_record();
    } else {
      output_queue_.commit_transaction();
    }
    print_record_warnings(batch, block.record, length_, result);
    printer_.print_record_end(record_, {length_, result, results.costs});
  }

  /// Trailing Ns are delayed until it is known whether they are a gap, so that the algorithm
  /// cannot return their results earlier.
  void push_observations(Sequence block, bool is_last_block) {
    if (gap_finder_) {
      const std::size_t delayed_count = gap_finder_->get_undecided_count();
      gap_finder_->scan_block({static_cast<const std::uint8_t*>(block.data), block.length});
      const std::size_t undecided_count = is_last_block ? 0 : gap_finder_->get_undecided_count();
      if (undecided_count > block.length) return;
      block.length -= undecided_count;
      std::array<std::uint8_t, kMinGapLength> delayed_codes;
      delayed_codes.fill(*report_.gap_code);
      if (delayed_count > 0)
        report_.algorithm.push_block(
            Sequence(std::span(delayed_codes).first(delayed_count)).view_as_codes());
    }
    if (block.length > 0) report_.algorithm.push_block(block);
  }

  void print_segment(Segment segment) {
    if (segment.length == 0) return;
    segment.position = std::exchange(printed_length_, printed_length_ + segment.length);
    RecordInfo record = record_;
    if (gap_finder_) {
      gap_finder_->discard_gaps_before(segment.position);
      record.gaps = gap_finder_->get_gaps();
    }
    printer_.print_segment(record, segment);
  }

  void print_record_warnings(const InputBatch& batch, const InputBatch::Record& record,
                             std::uint64_t length, const Result& result) const {
    const PaddedText padded_name = batch.get_record_name(record);
    const std::string_view name(padded_name.data, padded_name.size);
    if (result.died_at) warn_if_impossible(inputs_.paths[record.input_index], name, length, result);
    if (report_.track_options == nullptr || length == 0) return;
    const TrackOptions& track = *report_.track_options;
    const auto entry = track.chromosome_sizes.find(name);
    const std::uint64_t last_bin_start = (length - 1) * track.bin_size.value_or(record.bin_size);
    if (entry == track.chromosome_sizes.end() || last_bin_start < entry->second) return;
    print_warning(fmt::format(
        "sequence {} has a step at base {}, but --chromosome-sizes gives it {} bases; the rest is "
        "omitted",
        quote_text(name), last_bin_start + 1, entry->second));
  }

  const Inputs& inputs_;
  const Report& report_;
  const Options& options_;
  OutputQueue output_queue_;
  ResultPrinter printer_;
  ProgressBar progress_{"symbols"};
  std::uint64_t processed_step_count_ = 0;

  // The long record that is being streamed.
  RecordInfo record_;
  std::uint64_t length_ = 0;
  std::uint64_t printed_length_ = 0;
  std::optional<GapFinder> gap_finder_;
};

}  // namespace

std::size_t compute_buffer_budget(const Options& options) {
  constexpr std::size_t kMaxBufferBytes = std::size_t{256} << 20;
  return std::min(options.memory / 16, kMaxBufferBytes);
}

void write_report(const Decoder& decoder, const Inputs& inputs, const Report& report,
                  const Options& options, OutputFile& out) {
  ReportPipeline pipeline(inputs, report, options, out);
  try {
    pipeline.run_stages(
        compute_batch_limits(decoder, inputs, report, compute_buffer_budget(options)));
  } catch (const Error&) {
    pipeline.discard_partial_output();
    out.flush_buffer();
    throw;
  }
}

void warn_if_impossible(std::string_view path, std::string_view name, std::uint64_t length,
                        const Result& result) {
  if (!result.died_at) return;
  print_warning(fmt::format("{}: sequence {} is impossible: no path {} at position {}",
                            path == "-" ? "standard input" : path, quote_text(name),
                            *result.died_at < length ? "can emit the symbol" : "can end",
                            std::min(*result.died_at + 1, length)));
}

}  // namespace vitgen::cli
