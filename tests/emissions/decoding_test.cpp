// Decoders of models with distributions. The expected results are those of the same transitions
// with the oracle's log-densities as per-step scores.
#include <cmath>
#include <limits>
#include <vector>

#include "generator/formats/model_reader.hpp"
#include "tests/emissions/random_distribution.hpp"
#include "tests/runtime/oracle_checks.hpp"
#include "tests/support/error_assertions.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen::test {
namespace {

class DistributionCases {
 public:
  explicit DistributionCases(const Model& model)
      : model_(model), oracle_(convert_to_score_model(model)) {}

  void add_sequence(std::vector<double> features) {
    scores_.push_back({.scores = compute_expected_log_densities(model_, features),
                       .column_count = model_.states.size()});
    inputs.push_back(
        {.scores = std::move(features), .column_count = model_.distribution.feature_count});
  }

  void expect_matches(const Decoder& decoder) const {
    const Decoder reference = make_decoder(oracle_.get_model(), {.engine = Engine::reference});
    const std::vector<Decoding> decodings = decoder.decode(inputs);
    const std::vector<Posteriors> posteriors = decoder.compute_posteriors(inputs);
    const std::vector<double> log_likelihoods = decoder.compute_log_likelihood(inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      SCOPED_TRACE(testing::Message() << "sequence " << i);
      ASSERT_TRUE(is_within_error_bound(oracle_, scores_[i], decodings[i]));
      const Posteriors expected = reference.compute_posteriors(Sequence(scores_[i]));
      ASSERT_EQ(posteriors[i].died_at, expected.died_at);
      if (expected.died_at) continue;
      ASSERT_NEAR(log_likelihoods[i], expected.log_prob,
                  1e-10 * std::abs(expected.log_prob) + 1e-9);
      for (std::size_t index = 0; index < expected.probabilities.size(); ++index)
        ASSERT_NEAR(posteriors[i].probabilities.at(index), expected.probabilities[index], 1e-8)
            << index;
    }
  }

  std::vector<TestSequence> inputs;

 private:
  Model model_;
  Oracle oracle_;
  std::vector<TestSequence> scores_;
};

DistributionCases create_cases(const Model& model, const std::vector<std::size_t>& lengths) {
  DistributionCases cases(model);
  for (const std::size_t length : lengths)
    cases.add_sequence(sample_features(model, length, length, length % 3 == 0 ? 0.2 : 0));
  return cases;
}

Model parse_json_model(std::string_view text) {
  ByteSource source = ByteSource::open_memory("model", text);
  return read_model(source);
}

TEST(Distributions, EveryTypeShapeKernelAndIsaMatchesTheOracle) {
  const std::vector<DistributionParameters> distributions = list_distributions({1, 3});
  std::size_t case_index = 0;
  for (const ModelParameters& graph : create_parameter_sets({2, 11}, 5)) {
    const DistributionParameters& parameters = distributions[case_index++ % distributions.size()];
    SCOPED_TRACE(testing::Message() << parameters << "; " << graph);
    const Model model = create_distribution_model(parameters, graph);
    const DistributionCases cases = create_cases(model, {0, 1, 2, 5, 18, 63, 65});
    cases.expect_matches(make_decoder(model, {.engine = Engine::reference}));
    const Isa isa = get_supported_isas()[case_index % get_supported_isas().size()];
    for (const KernelKind kind : {KernelKind::lanes, KernelKind::rows})
      cases.expect_matches(make_decoder(
          model, {.engine = Engine::generic, .kernel = kind, .runtime = {.isa = isa}}));
  }
}

TEST(Distributions, LongSequenceWithLargeMeansAndOutliersMatchesTheOracle) {
  for (const GraphShape shape : {GraphShape::dense, GraphShape::chain}) {
    const Model model = create_distribution_model({.offset = 1e6, .scale = 0.1},
                                                  {.shape = shape, .state_count = 3});
    std::vector<double> features = sample_features(model, 30'000, 1, 0.01);
    features[100] = features[20'000] = 1e6 + 1e4 * 0.1;
    DistributionCases cases(model);
    cases.add_sequence(features);
    cases.expect_matches(make_decoder(model, {.engine = Engine::generic}));
  }
}

TEST(Distributions, GeneratedKernelsAreBitIdenticalToGenericOnes) {
  std::size_t case_index = 0;
  for (const DistributionParameters& parameters :
       {DistributionParameters{.feature_count = 1},
        {.feature_count = 40},
        {DistributionType::gaussian_mixture, CovarianceType::full, 4},
        {.type = DistributionType::poisson, .feature_count = 2}}) {
    SCOPED_TRACE(testing::Message() << parameters);
    const Model model =
        create_distribution_model(parameters, {.state_count = 3, .has_zeros = true});
    const DistributionCases cases = create_cases(model, {2, 9, 70, 71});
    const Isa isa = get_supported_isas()[case_index++ % get_supported_isas().size()];
    EngineOptions options{
        .engine = Engine::generic, .kernel = KernelKind::lanes, .runtime = {.isa = isa}};
    const Decoder generic = make_decoder(model, options);
    options.engine = Engine::generated;
    const Decoder generated = make_decoder(model, options);
    EXPECT_NE(generated.get_graph().distribution.kernels[static_cast<std::size_t>(isa)], nullptr);
    expect_identical_decodings(generated.decode(cases.inputs), generic.decode(cases.inputs));
  }
}

TEST(Distributions, ConvertsIntegersAndRejectsValuesOutsideTheSupport) {
  const auto create_decoder = [](DistributionType type) {
    Model model = create_distribution_model({.type = type}, {});
    model.features = {"x"};
    return make_decoder(model, {.engine = Engine::generic});
  };
  const auto expect_error = [&](DistributionType type, double value, std::string_view message) {
    const std::vector<double> features{1, value, 0};
    EXPECT_TRUE(throws_error_containing(
        [&] { std::ignore = create_decoder(type).score(Sequence(features.data(), 3, 1)); },
        message));
  };
  expect_error(DistributionType::gaussian, -std::numeric_limits<double>::infinity(),
               "step 1: feature 'x' is -inf; expected a finite number");
  expect_error(DistributionType::poisson, -1, "is -1; expected a whole number");
  expect_error(DistributionType::multinomial, 0.5, "is 0.5; expected a whole number");
  expect_error(DistributionType::bernoulli, 2, "is 2; expected 0 or 1");

  const Decoder decoder = create_decoder(DistributionType::poisson);
  const std::vector<float> counts{3, 0, 300};
  EXPECT_EQ(decoder.score(std::vector<std::int16_t>{3, 0, 300}),
            decoder.score(Sequence(counts.data(), 3, 1)));
  EXPECT_TRUE(
      throws_error_containing([&] { std::ignore = decoder.score(Sequence(counts.data(), 1, 3)); },
                              "a step has 3 features, but the model has 1"));
}

TEST(LogProbabilities, WeightsBelowTheRangeOfFloat64StayPossible) {
  const Model model =
      parse_json_model(R"({"log_probabilities": true, "alphabet": ["A", "C", "G", "T"],
      "start": [-0.5, -1, null], "transitions": [[-0.25, -800, -1e30], [null, 0, null], [-1, -1, null]],
      "emissions": [[0, null, null, null], [null, -900, -900, null], [-2, null, null, -1]]})");
  const std::vector<std::pair<std::string, double>> cases{{"AA", -0.75},
                                                          {"AAC", -1700.75},
                                                          {"AS", -1700.5 + std::log(2)},
                                                          {"T", -kInfinity},
                                                          {"AT", -1e30}};
  for (const EngineOptions& options :
       {EngineOptions{.engine = Engine::reference},
        {.engine = Engine::generic},
        {.engine = Engine::generic, .kernel = KernelKind::lanes},
        {.engine = Engine::generic, .use_float64 = true, .kernel = KernelKind::rows},
        {.engine = Engine::generic, .kernel = KernelKind::live}}) {
    const Decoder decoder = make_decoder(model, options);
    for (const auto& [text, expected] : cases) {
      const std::vector<Symbol> symbols = decoder.encode(text);
      EXPECT_TRUE(is_score_close(decoder.score(symbols), expected, -expected)) << text;
      EXPECT_TRUE(is_score_close(decoder.compute_log_likelihood(symbols), expected, -expected))
          << text;
    }
  }
}

}  // namespace
}  // namespace vitgen::test
