#include <optional>

#include "generator/cli/decode/record_algorithm.hpp"

namespace vitgen::cli {
namespace {

class LikelihoodAlgorithm final : public RecordAlgorithm {
 public:
  explicit LikelihoodAlgorithm(const Decoder& decoder) : decoder_(decoder) {}

  [[nodiscard]] std::size_t get_step_bytes() const override { return 0; }

  BatchResults run_batch(std::span<const Sequence> sequences, std::size_t /*step_count*/) override {
    results_.resize(sequences.size());
    decoder_.run_forward_backward(sequences, {.results = results_});
    return {results_};
  }

  void begin_record(SegmentSink /*sink*/) override {
    if (!stream_) stream_ = decoder_.open_likelihood_stream();
  }
  void push_block(Sequence block) override { stream_->push(block); }
  BatchResults finish_record() override {
    results_.assign(1, stream_->finish());
    return {results_};
  }

 private:
  const Decoder& decoder_;
  std::vector<Result> results_;
  std::optional<LikelihoodStream> stream_;
};

}  // namespace

std::unique_ptr<RecordAlgorithm> make_likelihood_algorithm(const Decoder& decoder) {
  return std::make_unique<LikelihoodAlgorithm>(decoder);
}

}  // namespace vitgen::cli
