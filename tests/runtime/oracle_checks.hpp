// Compares the results of a Decoder with those of the oracle.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "generator/engines/engine.hpp"
#include "tests/support/random_input.hpp"
#include "tests/support/random_model.hpp"
#include "tests/support/tolerance.hpp"

namespace vitgen::test {

/// Inputs for one model, with the oracle's expected result for each.
class OracleCases {
 public:
  OracleCases(const Model& model, std::vector<TestSequence> inputs,
              PathErrorBound bound = PathErrorBound::typical)
      : oracle_(model), inputs_(std::move(inputs)), bound_(bound) {
    for (const TestSequence& input : inputs_)
      expected_results_.push_back(oracle_.decode_sequence(input));
  }

  /// Checks the scores, final costs and paths, with one batch call for each.
  void expect_batch_matches(const Decoder& decoder) const {
    const std::vector<Sequence> batch(inputs_.begin(), inputs_.end());
    const std::size_t state_count = decoder.get_graph().state_count;
    std::vector<Result> results(batch.size());
    std::vector<double> costs(batch.size() * state_count);
    decoder.run(batch, {.results = results, .costs = costs});
    const std::vector<double> scores = decoder.score(batch);
    const std::vector<Decoding> decodings = decoder.decode(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      SCOPED_TRACE(testing::Message() << "sequence " << i << " of length " << batch[i].length);
      ASSERT_TRUE(
          is_score_close(scores[i], expected_results_[i].log_prob, expected_results_[i].magnitude));
      ASSERT_TRUE(is_result_close(oracle_, expected_results_[i], results[i]));
      ASSERT_TRUE(are_costs_close(expected_results_[i],
                                  std::span(costs).subspan(i * state_count, state_count)));
      expect_decoding_matches(i, decodings[i]);
    }
  }

  /// Checks each input as a stream, pushed in blocks whose lengths cycle through `block_sizes`.
  void expect_streams_match(const Decoder& decoder,
                            const std::vector<std::size_t>& block_sizes) const {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Sequence sequence = inputs_[i];
      Stream path_stream = decoder.stream();
      Stream score_stream = decoder.stream({.path = false});
      std::vector<State> path;
      for (std::size_t offset = 0, block_index = 0; offset < sequence.length; ++block_index) {
        const Sequence block = sequence.get_subsequence(
            offset,
            std::min(block_sizes[block_index % block_sizes.size()], sequence.length - offset));
        const std::vector<State> path_block = path_stream.push(block);
        path.insert(path.end(), path_block.begin(), path_block.end());
        score_stream.push(block);
        offset += block.length;
      }
      ASSERT_TRUE(are_costs_close(expected_results_[i], score_stream.get_costs()));
      ASSERT_TRUE(is_result_close(oracle_, expected_results_[i], score_stream.finish()));
      Decoding decoding = path_stream.finish();
      if (!decoding.died_at) decoding.path.insert(decoding.path.begin(), path.begin(), path.end());
      expect_decoding_matches(i, decoding);
    }
  }

  void expect_decoding_matches(std::size_t input_index, const Decoding& decoding) const {
    ASSERT_TRUE(is_result_close(oracle_, expected_results_[input_index], decoding));
    ASSERT_TRUE(is_path_close(oracle_, inputs_[input_index], expected_results_[input_index],
                              decoding.path, bound_));
    if (!decoding.path.empty()) {
      ASSERT_EQ(decoding.path.back(), decoding.last_state);
    }
  }

  [[nodiscard]] const std::vector<TestSequence>& get_inputs() const { return inputs_; }
  [[nodiscard]] const ExpectedResult& get_expected_result(std::size_t input_index) const {
    return expected_results_[input_index];
  }

 private:
  Oracle oracle_;
  std::vector<TestSequence> inputs_;
  PathErrorBound bound_;
  std::vector<ExpectedResult> expected_results_;
};

/// Returns a sampled, a uniform and an ambiguous sequence for each element of `lengths`.
inline std::vector<TestSequence> create_mixed_inputs(const Model& model,
                                                     const std::vector<std::size_t>& lengths,
                                                     std::uint64_t seed) {
  std::vector<TestSequence> inputs;
  for (const InputDistribution source :
       {InputDistribution::sampled, InputDistribution::uniform, InputDistribution::ambiguous}) {
    for (TestSequence& input : create_random_batch(model, lengths, seed, source))
      inputs.push_back(std::move(input));
  }
  return inputs;
}

inline void expect_identical_decodings(const std::vector<Decoding>& a,
                                       const std::vector<Decoding>& b) {
  ASSERT_EQ(a.size(), b.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    ASSERT_EQ(a[i].log_prob, b[i].log_prob) << "sequence " << i;
    ASSERT_TRUE(a[i].path == b[i].path) << "sequence " << i;
  }
}

}  // namespace vitgen::test
