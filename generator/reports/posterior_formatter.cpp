#include "generator/reports/posterior_formatter.hpp"

#include <array>

#include "runtime/io/npy_writer.hpp"

namespace vitgen {
namespace {

class PosteriorTableFormatter final : public ReportFormatter {
 public:
  PosteriorTableFormatter(const Names& names, int decimal_count)
      : state_cells_(names.states, "\t", "", true), formatter_(decimal_count) {}

  [[nodiscard]] std::string get_header() const override {
    return "name\tposition" + state_cells_.get_concatenation() + '\n';
  }
  [[nodiscard]] StepData get_step_data() const override { return StepData::posteriors; }
  [[nodiscard]] std::size_t get_max_step_bytes(PaddedText name) const override {
    return name.size + kMaxNumberLength + 2 +
           (state_cells_.size() * (formatter_.get_max_length() + 1));
  }

  void write_segment(const RecordInfo& record, const Segment& segment, PendingRuns& /*runs*/,
                     TextBuffer& out) const override {
    char* cursor = out.reserve_bytes(segment.length * get_max_step_bytes(record.name));
    PositionFormatter position_formatter;
    const double* row = segment.get_posteriors();
    for (std::size_t step = 0; step < segment.length; ++step, row += segment.column_count) {
      cursor = write_text(cursor, record.name);
      *cursor++ = '\t';
      cursor = write_position(cursor, position_formatter.format_position(segment.position + step));
      cursor = formatter_.write_cells(cursor, {row, segment.column_count});
      *cursor++ = '\n';
    }
    out.commit_bytes(cursor);
  }

 private:
  TableCells state_cells_;
  ProbabilityFormatter formatter_;
};

class PosteriorArrayFormatter final : public ReportFormatter {
 public:
  explicit PosteriorArrayFormatter(std::size_t state_count) : state_count_(state_count) {}

  [[nodiscard]] std::string get_header() const override {
    return format_posterior_array_header(state_count_, kNpyHeaderBytes);
  }
  [[nodiscard]] StepData get_step_data() const override { return StepData::posteriors; }
  [[nodiscard]] bool needs_impossible_steps() const override { return true; }
  [[nodiscard]] std::size_t get_max_step_bytes(PaddedText /*name*/) const override {
    return state_count_ * sizeof(double);
  }

  void write_segment(const RecordInfo& record, const Segment& segment, PendingRuns& /*runs*/,
                     TextBuffer& out) const override {
    out.append({reinterpret_cast<const char*>(segment.get_posteriors()),
                segment.length * get_max_step_bytes(record.name)});
  }

 private:
  std::size_t state_count_;
};

}  // namespace

std::unique_ptr<ReportFormatter> make_posterior_table_formatter(const Names& names,
                                                                int decimal_count) {
  return std::make_unique<PosteriorTableFormatter>(names, decimal_count);
}

std::unique_ptr<ReportFormatter> make_posterior_array_formatter(std::size_t state_count) {
  return std::make_unique<PosteriorArrayFormatter>(state_count);
}

std::string format_posterior_array_header(std::size_t state_count, std::uint64_t file_bytes) {
  const std::uint64_t step_count = (file_bytes - kNpyHeaderBytes) / sizeof(double) / state_count;
  return format_npy_header(std::array<std::uint64_t, 2>{step_count, state_count});
}

}  // namespace vitgen
