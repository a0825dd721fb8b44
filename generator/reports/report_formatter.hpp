#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "generator/reports/gap_finder.hpp"
#include "generator/reports/text_buffer.hpp"
#include "vitgen/result.hpp"

namespace vitgen {

/// What a report needs for each step.
enum class StepData : std::uint8_t { none, states, posteriors };

/// The results of consecutive steps of one sequence: a state, or a row of posteriors, per step.
struct Segment {
  std::variant<const State*, const std::uint8_t*, const double*> data{};
  std::size_t length = 0;
  /// The index of the first step within its sequence.
  std::uint64_t position = 0;
  /// The number of elements of `data` per step.
  std::size_t column_count = 1;

  [[nodiscard]] Segment get_subsegment(std::size_t first_step, std::size_t step_count) const {
    Segment result{data, step_count, position + first_step, column_count};
    std::visit([&](auto& pointer) { pointer += first_step * column_count; }, result.data);
    return result;
  }
  [[nodiscard]] const double* get_posteriors() const { return std::get<const double*>(data); }
  /// Calls `function` with the states, as a span of State or of bytes.
  template <class Function>
  void visit_states(Function function) const {
    if (const auto* bytes = std::get_if<const std::uint8_t*>(&data)) {
      function(std::span(*bytes, length));
    } else {
      function(std::span(std::get<const State*>(data), length));
    }
  }
};

/// The properties of the sequence that is being formatted.
struct RecordInfo {
  PaddedText name;
  /// The bases per step that its file format implies.
  std::uint64_t bin_size = 1;
  /// Sorted steps that a genome track omits.
  std::span<const Interval> gaps{};
};

/// Consecutive steps with equal values: a row of a genome track.
struct Run : Interval {
  std::uint64_t value = 0;
};

/// The runs that a genome track has not written yet, because they may extend into other segments.
struct PendingRuns {
  /// Set for a segment that is formatted independently of its predecessor. The first complete run
  /// is then stored in `first_run` instead of being written.
  bool defers_first_run = false;
  Run first_run{};
  Run last_run{};
};

/// Formats results. A sequence's output is its non-empty segments in order, followed by its record
/// end. To format a segment in parallel with its predecessor, give it its own PendingRuns with
/// `defers_first_run`, and precede its text by the output of `join_runs`.
class ReportFormatter {
 public:
  ReportFormatter() = default;
  ReportFormatter(const ReportFormatter&) = delete;
  ReportFormatter& operator=(const ReportFormatter&) = delete;
  ReportFormatter(ReportFormatter&&) = delete;
  ReportFormatter& operator=(ReportFormatter&&) = delete;
  virtual ~ReportFormatter() = default;

  [[nodiscard]] virtual std::string get_header() const = 0;
  [[nodiscard]] virtual StepData get_step_data() const { return StepData::none; }
  [[nodiscard]] virtual bool needs_costs() const { return false; }
  /// Whether an impossible sequence has segments too, with posteriors of 0.
  [[nodiscard]] virtual bool needs_impossible_steps() const { return false; }

  /// Upper bounds on the bytes written per step, and by `write_record_end`.
  [[nodiscard]] virtual std::size_t get_max_step_bytes(PaddedText /*name*/) const { return 0; }
  [[nodiscard]] virtual std::size_t get_max_end_bytes(PaddedText /*name*/) const { return 0; }

  virtual void write_segment(const RecordInfo& /*record*/, const Segment& /*segment*/,
                             PendingRuns& /*runs*/, TextBuffer& /*out*/) const {}
  /// Appends `next_runs`, those of the following segment, to `runs`.
  virtual void join_runs(const RecordInfo& /*record*/, const PendingRuns& /*next_runs*/,
                         PendingRuns& /*runs*/, TextBuffer& /*out*/) const {}
  /// The results of a complete sequence. `costs` is empty unless `needs_costs()`.
  struct Summary {
    std::uint64_t length = 0;
    Result result{};
    std::span<const double> costs{};
  };
  virtual void write_record_end(const RecordInfo& /*record*/, const Summary& /*summary*/,
                                PendingRuns& /*runs*/, TextBuffer& /*out*/) const {}
};

std::unique_ptr<ReportFormatter> make_scores_formatter(const Names& names);
std::unique_ptr<ReportFormatter> make_costs_formatter(const Names& names);
std::unique_ptr<ReportFormatter> make_path_formatter(const Names& names);
std::unique_ptr<ReportFormatter> make_likelihood_formatter();

/// Names preformatted as table cells. Tabs and line breaks are replaced by `_`.
class TableCells {
 public:
  /// A cell is `prefix`, the name and `suffix`. Unless `keep_spaces`, spaces become `_` too.
  TableCells(std::span<const std::string_view> names, std::string_view prefix,
             std::string_view suffix, bool keep_spaces);

  PaddedText operator[](std::size_t index) const {
    return {text_.data() + offsets_[index], offsets_[index + 1] - offsets_[index]};
  }
  [[nodiscard]] std::size_t size() const { return offsets_.size() - 1; }
  [[nodiscard]] std::size_t get_max_cell_size() const { return max_cell_size_; }
  [[nodiscard]] std::string get_concatenation() const { return text_.substr(0, offsets_.back()); }

 private:
  std::string text_;
  std::vector<std::size_t> offsets_{0};
  std::size_t max_cell_size_ = 0;
};

}  // namespace vitgen
