// Inputs on which a scaled forward-backward algorithm without underflow detection is wrong.
#include <cmath>
#include <string_view>

#include "generator/formats/model_reader.hpp"
#include "tests/sum_product/sum_product_cases.hpp"

namespace vitgen::test {
namespace {

Model parse_json(std::string_view text) {
  ByteSource source = ByteSource::open_memory("m.json", text);
  return read_model(source);
}

TestSequence create_runs(std::initializer_list<std::pair<Symbol, std::size_t>> runs) {
  TestSequence input;
  for (const auto& [symbol, count] : runs) input.symbols.insert(input.symbols.end(), count, symbol);
  return input;
}

TEST(SumProductExtremes, StateUnderflowsForThousandsOfStepsAndThenWins) {
  for (const std::string transitions : {"[[1, 0], [0, 1]]", "[[1, 0], [0.5, 0.5]]"}) {
    const Model model = parse_json(R"({"start": [0.5, 0.5], "transitions": )" + transitions +
                                   R"(, "emissions": [[0.999, 0.001, 0], [0.001, 0.998, 0.001]]})");
    const SumProductCases cases(
        model, {create_runs({{0, 5000}, {1, 6000}}), create_runs({{1, 6000}, {0, 5000}}),
                create_runs({{0, 10'000}, {2, 1}}), create_runs({{2, 1}, {0, 10'000}}),
                create_runs({{0, 3000}, {1, 3000}}), create_runs({{0, 40}, {1, 30}})});
    // Only state 1 emits symbol 2, and only state 1 leads to it.
    ASSERT_EQ(cases.get_expected_result(2).probabilities.at(2 * 5000 + 1), 1);
    ASSERT_NO_FATAL_FAILURE(cases.expect_all_kernels_match());
    ASSERT_NO_FATAL_FAILURE(cases.expect_all_kernels_match({.memory = 1 << 20}));
  }
}

TEST(SumProductExtremes, EndWeightsSelectAnUnderflowedState) {
  const Model model = parse_json(R"({"start": [1, 0, 0], "end": [0, 0, 1],
    "transitions": [[0.999, 0.001, 0], [0, 0.5, 0.5], [0, 0, 1]],
    "emissions": [[1, 0], [1e-200, 1], [1e-250, 1]]})");
  const SumProductCases cases(model, {create_runs({{0, 4000}}), create_runs({{0, 2}}),
                                      create_runs({{0, 1}, {1, 2000}, {0, 2000}})});
  ASSERT_EQ(cases.get_expected_result(1).died_at, 2);
  cases.expect_all_kernels_match();
}

TEST(SumProductExtremes, ImpossibleSequenceDoesNotAffectItsBatch) {
  const Model model = parse_json(R"({"start": [0.5, 0.5], "transitions": [[0.9, 0.1], [0.2, 0.8]],
    "emissions": [[0.5, 0.5, 0], [0.1, 0.9, 0]]})");
  std::vector<TestSequence> inputs;
  for (const std::size_t step : {0, 1, 63, 64, 20'000}) {
    inputs.push_back(create_runs({{1, step}, {2, 1}, {0, step}}));
    inputs.push_back(create_runs({{1, step}, {0, 1 + step}}));
  }
  const SumProductCases cases(model, inputs);
  ASSERT_EQ(cases.get_expected_result(8).died_at, 20'000);
  cases.expect_all_kernels_match();
  cases.expect_all_kernels_match({.memory = 1 << 20});
}

TEST(SumProductExtremes, LogWeightsBelowTheRangeOfFloat64StayPossible) {
  const Model model = parse_json(R"({"log_probabilities": true, "start": [0, -800],
    "transitions": [[-0.1, -900], [-2000, -0.2]], "end": [-1000, 0],
    "emissions": [[0, null, -800], [-800, 0, -801]]})");
  const SumProductCases cases(model, {create_runs({{1, 1}}), create_runs({{2, 100}}),
                                      create_runs({{0, 70}, {1, 1}, {0, 70}, {2, 3}})});
  ASSERT_EQ(cases.get_expected_result(0).log_prob, -800);
  cases.expect_all_kernels_match();
}

TEST(SumProductExtremes, WeightsAboveOneDoNotOverflow) {
  const Model model =
      parse_json(R"({"start": [1e200, 1], "transitions": [[1e150, 3], [1e100, 1e149]],
    "emissions": [[1e200, 1], [2, 1e201]]})");
  SumProductCases(model, create_random_batch(model, {1, 2, 500}, 1, InputDistribution::uniform))
      .expect_all_kernels_match();
}

TEST(SumProductExtremes, ScoresSpanThousandsOfNats) {
  for (const GraphShape shape : {GraphShape::dense, GraphShape::left_to_right, GraphShape::cycle,
                                 GraphShape::absorbing, GraphShape::hub}) {
    const Model model = create_random_model({.shape = shape, .state_count = 6, .symbol_count = 0});
    std::vector<TestSequence> inputs =
        create_random_batch(model, {3, 100, 100, 100}, 1, InputDistribution::uniform);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      for (double& score : inputs[i].scores) score *= std::pow(10.0, 3 - static_cast<int>(i % 3));
    }
    SCOPED_TRACE(get_shape_name(shape));
    ASSERT_NO_FATAL_FAILURE(SumProductCases(model, inputs).expect_all_kernels_match());
  }
}

}  // namespace
}  // namespace vitgen::test
