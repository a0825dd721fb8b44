#include <optional>
#include <utility>

#include "generator/cli/decode/record_algorithm.hpp"
#include "runtime/support/aligned_memory.hpp"

namespace vitgen::cli {
namespace {

class ViterbiAlgorithm final : public RecordAlgorithm {
 public:
  ViterbiAlgorithm(const Decoder& decoder, const ReportFormatter& formatter)
      : decoder_(decoder),
        needs_path_(formatter.get_step_data() == StepData::states),
        needs_costs_(formatter.needs_costs()) {}

  [[nodiscard]] std::size_t get_step_bytes() const override {
    return needs_path_ ? sizeof(State) : 0;
  }
  [[nodiscard]] std::size_t get_preferred_block_size() const override {
    return decoder_.stream({.path = needs_path_}).get_preferred_block_size();
  }

  BatchResults run_batch(std::span<const Sequence> sequences, std::size_t step_count) override {
    results_.resize(sequences.size());
    if (needs_costs_) costs_.resize(sequences.size() * decoder_.get_graph().state_count);
    if (needs_path_) {
      states_.reserve(step_count + 1);
      partition_buffer(sequences, states_.data(), 1, paths_);
    }
    decoder_.run(sequences, {results_, paths_, costs_});
    return {results_, costs_, {states_.data(), needs_path_ ? step_count : 0}};
  }

  void begin_record(SegmentSink sink) override {
    const auto state_sink = [sink = std::move(sink)](auto states) {
      sink({states.data(), states.size()});
    };
    stream_ = decoder_.stream({.path = needs_path_, .sink = state_sink, .byte_sink = state_sink});
  }
  void push_block(Sequence block) override { stream_->push(block); }
  BatchResults finish_record() override {
    if (needs_costs_) costs_ = stream_->get_costs();
    const Decoding decoding = stream_->finish();
    results_.assign(1, decoding);
    stream_.reset();
    return {results_, costs_};
  }

 private:
  const Decoder& decoder_;
  bool needs_path_;
  bool needs_costs_;
  std::vector<Result> results_;
  std::vector<double> costs_;
  AlignedBuffer<State> states_;
  std::vector<State*> paths_;
  std::optional<Stream> stream_;
};

}  // namespace

std::unique_ptr<RecordAlgorithm> make_viterbi_algorithm(const Decoder& decoder,
                                                        const ReportFormatter& formatter) {
  return std::make_unique<ViterbiAlgorithm>(decoder, formatter);
}

}  // namespace vitgen::cli
