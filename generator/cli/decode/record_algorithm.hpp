// The algorithms that the pipeline can apply to each record, behind one interface.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "generator/reports/report_formatter.hpp"
#include "vitgen/decoder.hpp"

namespace vitgen::cli {

/// Views of an algorithm's buffers, which are valid until its next call.
struct BatchResults {
  /// One element per record.
  std::span<const Result> results{};
  /// Empty, or one cost per record and state.
  std::span<const double> costs{};
  /// The steps of all records, end to end. Its length is 0 if the report has no StepData.
  Segment steps{};
};

/// Receives the consecutive segments of a long record. `Segment::position` is not set.
using SegmentSink = std::function<void(Segment)>;

/// Computes the data of a report: for short records in batches, and for a long one incrementally.
class RecordAlgorithm {
 public:
  RecordAlgorithm() = default;
  RecordAlgorithm(const RecordAlgorithm&) = delete;
  RecordAlgorithm& operator=(const RecordAlgorithm&) = delete;
  RecordAlgorithm(RecordAlgorithm&&) = delete;
  RecordAlgorithm& operator=(RecordAlgorithm&&) = delete;
  virtual ~RecordAlgorithm() = default;

  /// The bytes that `run_batch` allocates per step.
  [[nodiscard]] virtual std::size_t get_step_bytes() const = 0;
  /// `push_block` is fastest for multiples of this step count.
  [[nodiscard]] virtual std::size_t get_preferred_block_size() const { return 1; }

  /// `step_count` is the total length of `sequences`.
  virtual BatchResults run_batch(std::span<const Sequence> sequences, std::size_t step_count) = 0;

  /// `push_block` and `finish_record` may call `sink`. A block is not empty.
  virtual void begin_record(SegmentSink sink) = 0;
  virtual void push_block(Sequence block) = 0;
  /// Returns one result, and no `steps`.
  virtual BatchResults finish_record() = 0;
};

// `decoder` and `formatter` must outlive the algorithm.
std::unique_ptr<RecordAlgorithm> make_viterbi_algorithm(const Decoder& decoder,
                                                        const ReportFormatter& formatter);
std::unique_ptr<RecordAlgorithm> make_likelihood_algorithm(const Decoder& decoder);
/// If `sums_labels`, a step's state represents the label with the largest posterior.
std::unique_ptr<RecordAlgorithm> make_posterior_algorithm(const Decoder& decoder,
                                                          const ReportFormatter& formatter,
                                                          bool sums_labels, const Options& options);

/// Returns the budget of one I/O buffer, in bytes. The decoder uses half of `options.memory`, and
/// eight buffers divide the other half: the short records and the long-record block of each of the
/// two input batches, two for the algorithm, the text being formatted and the queued text.
std::size_t compute_buffer_budget(const Options& options);

/// Sets `pointers[i]` to the part of `buffer` for `sequences[i]`, at `width` elements per step.
template <class Element>
void partition_buffer(std::span<const Sequence> sequences, Element* buffer, std::size_t width,
                      std::vector<Element*>& pointers) {
  pointers.clear();
  for (const Sequence& sequence : sequences) {
    pointers.push_back(buffer);
    buffer += sequence.length * width;
  }
}

}  // namespace vitgen::cli
