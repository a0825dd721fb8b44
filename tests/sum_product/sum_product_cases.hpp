// Compares the sum-product calls of a Decoder with the oracle.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <vector>

#include "generator/engines/engine.hpp"
#include "tests/support/random_model.hpp"
#include "tests/support/sum_product_oracle.hpp"

namespace vitgen::test {

/// Inputs for one model, with the oracle's expected result for each.
class SumProductCases {
 public:
  SumProductCases(const Model& model, const std::vector<TestSequence>& inputs);
  /// For a model with an emission distribution: the oracle reads `score_model` and `score_inputs`.
  SumProductCases(Model model, std::vector<TestSequence> inputs, const Model& score_model,
                  const std::vector<TestSequence>& score_inputs);

  /// Checks the log-likelihoods with one batch call.
  void expect_likelihoods_match(const Decoder& decoder) const;
  /// Checks the log-likelihoods, posteriors and posterior paths with one batch call for each.
  void expect_batch_matches(const Decoder& decoder) const;
  /// Checks each input by itself, with `stream_posteriors` and with a LikelihoodStream.
  void expect_streams_match(const Decoder& decoder) const;
  /// Runs all checks on the reference engine, and on every kernel and instruction set of `generic`.
  void expect_all_kernels_match(const Options& options = {}) const;

  [[nodiscard]] const std::vector<TestSequence>& get_inputs() const { return inputs_; }
  [[nodiscard]] const ExpectedPosteriors& get_expected_result(std::size_t input_index) const {
    return expected_results_[input_index];
  }

 private:
  Model model_;
  std::vector<TestSequence> inputs_;
  std::vector<ExpectedPosteriors> expected_results_;
};

/// Expects bit-identical log-likelihoods and posteriors from two decoders.
void expect_identical_sum_product(const Decoder& first, const Decoder& second,
                                  const std::vector<TestSequence>& inputs);

}  // namespace vitgen::test
