#include <algorithm>
#include <utility>

#include "generator/cli/decode/observation_store.hpp"
#include "generator/cli/decode/record_algorithm.hpp"
#include "generator/reports/label_index.hpp"
#include "runtime/forward_backward/posterior_source.hpp"
#include "runtime/support/aligned_memory.hpp"
#include "runtime/support/parallel.hpp"

namespace vitgen::cli {
namespace {

/// The number of posteriors that one task reduces to states, or that one segment of zeros holds.
constexpr std::size_t kTaskPosteriorCount = std::size_t{1} << 16;

/// The first posterior depends on the last observation, so a long record's observations are stored,
/// in a temporary file if necessary, until it ends. Its posteriors are never stored.
class PosteriorAlgorithm final : public RecordAlgorithm {
 public:
  PosteriorAlgorithm(const Decoder& decoder, const ReportFormatter& formatter, bool sums_labels,
                     const Options& options)
      : decoder_(decoder),
        formatter_(formatter),
        options_(options),
        state_count_(decoder.get_graph().state_count),
        task_step_count_(std::max<std::size_t>(1, kTaskPosteriorCount / state_count_)),
        labels_(sums_labels ? decoder.names() : Names{decoder.names().states, {}, {}}),
        observations_(decoder, compute_buffer_budget(options)) {}

  [[nodiscard]] std::size_t get_step_bytes() const override {
    return (state_count_ * sizeof(double)) + sizeof(State);
  }

  BatchResults run_batch(std::span<const Sequence> sequences, std::size_t step_count) override {
    results_.resize(sequences.size());
    posteriors_.reserve((step_count * state_count_) + 1);
    partition_buffer(sequences, posteriors_.data(), state_count_, record_posteriors_);
    decoder_.run_forward_backward(sequences,
                                  {.results = results_, .posteriors = record_posteriors_});
    for (std::size_t i = 0; i < sequences.size(); ++i) {
      if (results_[i].died_at || sequences[i].length == 0) continue;
      labels_.select_labels(record_posteriors_[i] + ((sequences[i].length - 1) * state_count_),
                            {&results_[i].last_state, 1});
    }
    return {results_, {}, create_segment(posteriors_.data(), step_count)};
  }

  void begin_record(SegmentSink sink) override { sink_ = std::move(sink); }
  void push_block(Sequence block) override { observations_.append_block(block); }

  BatchResults finish_record() override {
    const std::size_t length = observations_.size();
    State last_state = kNoState;
    const auto sink = [&](std::size_t /*first_step*/, std::span<const double> posteriors) {
      labels_.select_labels(posteriors.last(state_count_).data(), {&last_state, 1});
      sink_(create_segment(posteriors.data(), posteriors.size() / state_count_));
    };
    const auto source = [&](std::size_t first_step, std::size_t step_count) {
      return observations_.read_steps(first_step, step_count);
    };
    results_.assign(1, stream_posteriors(decoder_, length, source, sink));
    results_[0].last_state = last_state;
    observations_.clear();
    if (results_[0].died_at && formatter_.needs_impossible_steps()) write_zero_posteriors(length);
    return {results_};
  }

 private:
  /// Returns the StepData of the report for `step_count` rows of `posteriors`.
  Segment create_segment(const double* posteriors, std::size_t step_count) {
    if (formatter_.get_step_data() == StepData::none) return {};
    if (formatter_.get_step_data() == StepData::posteriors)
      return {.data = posteriors, .length = step_count, .column_count = state_count_};
    states_.reserve(step_count + 1);
    const std::size_t task_count = (step_count + task_step_count_ - 1) / task_step_count_;
    parallel_for(task_count, options_, [&](std::size_t task_index) {
      const std::size_t first = task_index * task_step_count_;
      labels_.select_labels(
          posteriors + (first * state_count_),
          {states_.data() + first, std::min(task_step_count_, step_count - first)});
    });
    return {states_.data(), step_count};
  }

  void write_zero_posteriors(std::size_t length) {
    const std::vector<double> zeros(task_step_count_ * state_count_);
    for (std::size_t first = 0; first < length; first += task_step_count_)
      sink_(create_segment(zeros.data(), std::min(task_step_count_, length - first)));
  }

  const Decoder& decoder_;
  const ReportFormatter& formatter_;
  Options options_;
  std::size_t state_count_;
  std::size_t task_step_count_;
  LabelIndex labels_;
  std::vector<Result> results_;
  AlignedBuffer<double> posteriors_;
  std::vector<double*> record_posteriors_;
  AlignedBuffer<State> states_;

  // The long record.
  SegmentSink sink_;
  ObservationStore observations_;
};

}  // namespace

std::unique_ptr<RecordAlgorithm> make_posterior_algorithm(const Decoder& decoder,
                                                          const ReportFormatter& formatter,
                                                          bool sums_labels,
                                                          const Options& options) {
  return std::make_unique<PosteriorAlgorithm>(decoder, formatter, sums_labels, options);
}

}  // namespace vitgen::cli
