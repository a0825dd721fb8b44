#include "generator/reports/report_formatter.hpp"

#include <algorithm>

#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

char* write_literal(char* cursor, std::string_view text) {
  return cursor + text.copy(cursor, text.size());
}

/// Writes the columns `name`, `length` and the log-probability.
char* write_score_columns(char* cursor, PaddedText name, const ReportFormatter::Summary& summary) {
  cursor = write_integer(write_literal(write_text(cursor, name), "\t"), summary.length);
  return write_real(write_literal(cursor, "\t"), summary.result.log_prob);
}

class LikelihoodFormatter final : public ReportFormatter {
 public:
  [[nodiscard]] std::string get_header() const override { return "name\tlength\tlog_likelihood\n"; }
  [[nodiscard]] std::size_t get_max_end_bytes(PaddedText name) const override {
    return name.size + (2 * (kMaxNumberLength + 1)) + 1;
  }

  void write_record_end(const RecordInfo& record, const Summary& summary, PendingRuns& /*runs*/,
                        TextBuffer& out) const override {
    char* cursor = out.reserve_bytes(get_max_end_bytes(record.name));
    out.commit_bytes(write_literal(write_score_columns(cursor, record.name, summary), "\n"));
  }
};

class ScoresFormatter final : public ReportFormatter {
 public:
  explicit ScoresFormatter(const Names& names) : state_cells_(names.states, "\t", "\n", true) {}

  [[nodiscard]] std::string get_header() const override {
    return "name\tlength\tlog_prob\tlast_state\n";
  }
  [[nodiscard]] std::size_t get_max_end_bytes(PaddedText name) const override {
    return name.size + (2 * (kMaxNumberLength + 1)) + state_cells_.get_max_cell_size();
  }

  void write_record_end(const RecordInfo& record, const Summary& summary, PendingRuns& /*runs*/,
                        TextBuffer& out) const override {
    char* cursor = out.reserve_bytes(get_max_end_bytes(record.name));
    cursor = write_score_columns(cursor, record.name, summary);
    const State last_state = summary.result.last_state;
    out.commit_bytes(last_state == kNoState ? write_literal(cursor, "\t.\n")
                                            : write_text(cursor, state_cells_[last_state]));
  }

 private:
  TableCells state_cells_;
};

class CostsFormatter final : public ReportFormatter {
 public:
  explicit CostsFormatter(const Names& names) : state_cells_(names.states, "\t", "", true) {}

  [[nodiscard]] std::string get_header() const override {
    return "name" + state_cells_.get_concatenation() + '\n';
  }
  [[nodiscard]] bool needs_costs() const override { return true; }
  [[nodiscard]] std::size_t get_max_end_bytes(PaddedText name) const override {
    return name.size + (state_cells_.size() * (kMaxNumberLength + 1)) + 1;
  }

  void write_record_end(const RecordInfo& record, const Summary& summary, PendingRuns& /*runs*/,
                        TextBuffer& out) const override {
    char* cursor = write_text(out.reserve_bytes(get_max_end_bytes(record.name)), record.name);
    for (const double cost : summary.costs) cursor = write_real(write_literal(cursor, "\t"), cost);
    out.commit_bytes(write_literal(cursor, "\n"));
  }

 private:
  TableCells state_cells_;
};

class PathFormatter final : public ReportFormatter {
 public:
  explicit PathFormatter(const Names& names) : state_cells_(names.states, " ", "", false) {}

  [[nodiscard]] std::string get_header() const override { return "name\tpath\tlog_prob\n"; }
  [[nodiscard]] StepData get_step_data() const override { return StepData::states; }
  [[nodiscard]] std::size_t get_max_step_bytes(PaddedText /*name*/) const override {
    return state_cells_.get_max_cell_size();
  }
  [[nodiscard]] std::size_t get_max_end_bytes(PaddedText name) const override {
    return name.size + kMaxNumberLength + 4;
  }

  void write_segment(const RecordInfo& record, const Segment& segment, PendingRuns& /*runs*/,
                     TextBuffer& out) const override {
    char* cursor =
        out.reserve_bytes(record.name.size + (segment.length * state_cells_.get_max_cell_size()));
    if (segment.position == 0) cursor = write_text(cursor, record.name);
    segment.visit_states([&](auto states) {
      char* end = cursor;
      for (const State state : states) end = write_text(end, state_cells_[state]);
      out.commit_bytes(end);
    });
    if (segment.position == 0) *cursor = '\t';
  }

  void write_record_end(const RecordInfo& record, const Summary& summary, PendingRuns& /*runs*/,
                        TextBuffer& out) const override {
    char* cursor = out.reserve_bytes(get_max_end_bytes(record.name));
    if (summary.result.last_state == kNoState)
      cursor = write_literal(write_text(cursor, record.name), "\t.");
    cursor = write_real(write_literal(cursor, "\t"), summary.result.log_prob);
    out.commit_bytes(write_literal(cursor, "\n"));
  }

 private:
  TableCells state_cells_;
};

}  // namespace

TableCells::TableCells(std::span<const std::string_view> names, std::string_view prefix,
                       std::string_view suffix, bool keep_spaces) {
  for (const std::string_view name : names) {
    text_ += prefix;
    for (const char c : name) text_ += is_space(c) && !(keep_spaces && c == ' ') ? '_' : c;
    text_ += suffix;
    max_cell_size_ = std::max(max_cell_size_, text_.size() - offsets_.back());
    offsets_.push_back(text_.size());
  }
  text_.append(TextBuffer::kPaddingBytes, ' ');
}

std::unique_ptr<ReportFormatter> make_scores_formatter(const Names& names) {
  return std::make_unique<ScoresFormatter>(names);
}

std::unique_ptr<ReportFormatter> make_costs_formatter(const Names& names) {
  return std::make_unique<CostsFormatter>(names);
}

std::unique_ptr<ReportFormatter> make_path_formatter(const Names& names) {
  return std::make_unique<PathFormatter>(names);
}

std::unique_ptr<ReportFormatter> make_likelihood_formatter() {
  return std::make_unique<LikelihoodFormatter>();
}

}  // namespace vitgen
