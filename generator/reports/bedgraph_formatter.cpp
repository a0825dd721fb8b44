// bedGraph output: a row for each run of steps at which one label's rounded posterior is equal.
#include <utility>
#include <vector>

#include "generator/reports/label_index.hpp"
#include "generator/reports/track_formatter.hpp"
#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

/// The `Values` of a TrackFormatter. The value of a step is in units of the last decimal.
class PosteriorValues {
 public:
  static constexpr StepData kStepData = StepData::posteriors;

  PosteriorValues(const Names& names, std::string_view label, int decimal_count)
      : formatter_(decimal_count) {
    const LabelIndex labels(names);
    const std::uint32_t label_id = labels.find_label_id(label);
    for (State state = 0; state < names.states.size(); ++state) {
      if (labels.get_label_ids()[state] == label_id) states_.push_back(state);
    }
  }

  [[nodiscard]] static bool is_selected(std::uint64_t /*unit_count*/) { return true; }
  [[nodiscard]] std::size_t get_max_cell_size() const { return formatter_.get_max_length() + 2; }
  char* write_cell(char* cursor, std::uint64_t unit_count) const {
    *cursor = '\t';
    cursor = formatter_.write_units(cursor + 1, unit_count);
    *cursor = '\n';
    return cursor + 1;
  }

  template <class Writer>
  void find_runs(const Segment& block, Writer& writer) const {
    const double* row = block.get_posteriors();
    const std::uint64_t end = block.position + block.length;
    for (std::uint64_t step = block.position; step < end; ++step, row += block.column_count) {
      double sum = 0;
      for (const State state : states_) sum += row[state];
      writer.append_run({{step, step + 1}, formatter_.round_to_units(std::min(sum, 1.0))});
    }
  }

 private:
  ProbabilityFormatter formatter_;
  std::vector<State> states_;
};

}  // namespace

std::unique_ptr<ReportFormatter> make_bedgraph_formatter(const Names& names, TrackOptions options,
                                                         int decimal_count) {
  VITGEN_ASSERT(options.label.has_value());
  PosteriorValues values(names, *options.label, decimal_count);
  return std::make_unique<TrackFormatter<PosteriorValues>>(std::move(values), std::move(options));
}

}  // namespace vitgen
