#include "tests/sum_product/sum_product_cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

namespace vitgen::test {
namespace {

void expect_log_likelihood_near(const ExpectedPosteriors& expected, double actual) {
  if (expected.died_at) {
    ASSERT_EQ(actual, expected.log_prob);
  } else {
    ASSERT_NEAR(actual, expected.log_prob, expected.get_log_likelihood_tolerance());
  }
}

void expect_result_near(const ExpectedPosteriors& expected, const Result& actual) {
  ASSERT_EQ(actual.died_at, expected.died_at);
  expect_log_likelihood_near(expected, actual.log_prob);
}

void expect_posteriors_near(const ExpectedPosteriors& expected, std::span<const double> actual,
                            std::size_t state_count) {
  ASSERT_EQ(actual.size(), expected.probabilities.size());
  const auto is_near = [](double a, double b) { return std::abs(a - b) <= kPosteriorTolerance; };
  const std::size_t index =
      std::ranges::mismatch(actual, expected.probabilities, is_near).in1 - actual.begin();
  if (index == actual.size()) return;
  FAIL() << "the posterior of state " << index % state_count << " at step " << index / state_count
         << " is " << actual[index] << ", but expected " << expected.probabilities[index];
}

/// Each state of `path` must be the most probable one, to within the error bound.
void expect_path_near(const ExpectedPosteriors& expected, std::span<const State> path,
                      std::size_t state_count) {
  ASSERT_EQ(path.size() * state_count, expected.probabilities.size());
  for (std::size_t step = 0; step < path.size(); ++step) {
    const auto row = std::span(expected.probabilities).subspan(step * state_count, state_count);
    ASSERT_LT(path[step], state_count) << "step " << step;
    ASSERT_GE(row[path[step]], std::ranges::max(row) - (2 * kPosteriorTolerance))
        << "step " << step;
  }
}

testing::Message describe_input(std::size_t index, Sequence input) {
  return testing::Message() << "sequence " << index << " of length " << input.length;
}

}  // namespace

SumProductCases::SumProductCases(const Model& model, const std::vector<TestSequence>& inputs)
    : SumProductCases(model, inputs, model, inputs) {}

SumProductCases::SumProductCases(Model model, std::vector<TestSequence> inputs,
                                 const Model& score_model,
                                 const std::vector<TestSequence>& score_inputs)
    : model_(std::move(model)), inputs_(std::move(inputs)) {
  const SumProductOracle oracle(score_model);
  for (const TestSequence& input : score_inputs)
    expected_results_.push_back(oracle.compute_posteriors(input));
}

void SumProductCases::expect_likelihoods_match(const Decoder& decoder) const {
  const std::vector<double> log_likelihoods = decoder.compute_log_likelihood(inputs_);
  for (std::size_t i = 0; i < inputs_.size() && !testing::Test::HasFailure(); ++i) {
    SCOPED_TRACE(describe_input(i, inputs_[i]) << ", compute_log_likelihood");
    expect_log_likelihood_near(expected_results_[i], log_likelihoods[i]);
  }
}

void SumProductCases::expect_batch_matches(const Decoder& decoder) const {
  expect_likelihoods_match(decoder);
  const std::vector<Posteriors> posteriors = decoder.compute_posteriors(inputs_);
  const std::vector<Decoding> decodings = decoder.decode_posterior(inputs_);
  for (std::size_t i = 0; i < inputs_.size() && !testing::Test::HasFailure(); ++i) {
    SCOPED_TRACE(describe_input(i, inputs_[i]) << ", batch of posteriors");
    expect_result_near(expected_results_[i], posteriors[i]);
    expect_posteriors_near(expected_results_[i], posteriors[i].probabilities, model_.states.size());
    expect_result_near(expected_results_[i], decodings[i]);
    expect_path_near(expected_results_[i], decodings[i].path, model_.states.size());
  }
}

void SumProductCases::expect_streams_match(const Decoder& decoder) const {
  constexpr std::array<std::size_t, 3> kBlockSizes{1, 70, 5000};
  LikelihoodStream stream = decoder.open_likelihood_stream();
  for (std::size_t i = 0; i < inputs_.size() && !testing::Test::HasFailure(); ++i) {
    const Sequence input = inputs_[i];
    SCOPED_TRACE(describe_input(i, input) << ", streamed");
    for (std::size_t offset = 0, block_index = 0; offset < input.length; ++block_index) {
      const std::size_t count = std::min(kBlockSizes.at(block_index % 3), input.length - offset);
      stream.push(input.get_subsequence(offset, count));
      offset += count;
    }
    expect_result_near(expected_results_[i], stream.finish());

    std::vector<double> posteriors;
    const auto sink = [&](std::size_t first_step, std::span<const double> block) {
      EXPECT_EQ(first_step * model_.states.size(), posteriors.size());
      posteriors.insert(posteriors.end(), block.begin(), block.end());
    };
    expect_result_near(expected_results_[i], decoder.stream_posteriors(input, sink));
    expect_posteriors_near(expected_results_[i], posteriors, model_.states.size());
  }
}

void SumProductCases::expect_all_kernels_match(const Options& options) const {
  std::vector<EngineOptions> variants{{.engine = Engine::reference, .runtime = options},
                                      {.engine = Engine::generic, .runtime = options}};
  for (const Isa isa : get_supported_isas()) {
    for (const KernelKind kernel : {KernelKind::lanes, KernelKind::rows}) {
      variants.push_back({.engine = Engine::generic, .kernel = kernel, .runtime = options});
      variants.back().runtime.isa = isa;
    }
  }
  for (const EngineOptions& variant : variants) {
    SCOPED_TRACE(testing::Message()
                 << (variant.engine == Engine::reference ? "reference " : "generic ")
                 << (!variant.kernel                        ? "auto "
                     : *variant.kernel == KernelKind::lanes ? "lanes "
                                                            : "rows ")
                 << get_name(variant.runtime.get_effective_isa()));
    const Decoder decoder = make_decoder(model_, variant);
    expect_batch_matches(decoder);
    expect_streams_match(decoder);
    if (testing::Test::HasFailure()) return;
  }
}

void expect_identical_sum_product(const Decoder& first, const Decoder& second,
                                  const std::vector<TestSequence>& inputs) {
  ASSERT_EQ(first.compute_log_likelihood(inputs), second.compute_log_likelihood(inputs));
  const std::vector<Posteriors> expected = first.compute_posteriors(inputs);
  const std::vector<Posteriors> actual = second.compute_posteriors(inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    ASSERT_EQ(actual[i].log_prob, expected[i].log_prob) << describe_input(i, inputs[i]);
    ASSERT_TRUE(actual[i].probabilities == expected[i].probabilities)
        << describe_input(i, inputs[i]);
  }
}

}  // namespace vitgen::test
