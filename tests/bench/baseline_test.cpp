#include <gtest/gtest.h>

#include "generator/engines/baseline/graphblas/graphblas.hpp"
#include "generator/engines/baseline/reference.hpp"
#include "generator/engines/engine.hpp"
#include "tests/support/error_assertions.hpp"
#include "tests/support/random_input.hpp"
#include "tests/support/random_model.hpp"
#include "tests/support/tolerance.hpp"

namespace vitgen::test {
namespace {

void check_against_oracle(const ModelParameters& parameters, const EngineOptions& options,
                          const std::vector<std::size_t>& lengths) {
  SCOPED_TRACE(testing::Message() << parameters);
  const Oracle oracle(create_random_model(parameters));
  const Decoder decoder = make_decoder(oracle.get_model(), options);
  for (const TestSequence& input : create_random_batch(oracle.get_model(), lengths, parameters.seed,
                                                       InputDistribution::ambiguous)) {
    ASSERT_TRUE(is_within_error_bound(oracle, input, decoder.decode(input)));
    ASSERT_TRUE(are_costs_close(oracle.score_sequence(input), decoder.costs(input)));
  }
}

std::string get_creation_error(const ModelParameters& parameters, const EngineOptions& options) {
  return capture_error_message(
      [&] { return make_decoder(create_random_model(parameters), options); });
}

TEST(Reference, IsWithinErrorBoundOnEveryShape) {
  for (const ModelParameters& parameters : create_parameter_sets({1, 2, 7, 40}, 1)) {
    check_against_oracle(parameters, {.engine = Engine::reference}, {1, 2, 3, 100});
  }
}

TEST(Reference, JoinsPathSegmentsWhenTracebackExceedsMemoryLimit) {
  for (const ModelParameters& parameters : create_parameter_sets({20}, 2)) {
    check_against_oracle(parameters, {.engine = Engine::reference, .runtime = {.memory = 1 << 20}},
                         {2000});
  }
}

TEST(Reference, BreaksTiesAsTheOracleDoes) {
  const Oracle oracle(create_random_model({.shape = GraphShape::ties, .state_count = 6}));
  const TestSequence input = create_random_input(oracle.get_model(), 500, 1);
  const Decoder decoder = make_decoder(oracle.get_model(), {.engine = Engine::reference});
  EXPECT_EQ(decoder.decode(input).path, oracle.decode_sequence(input).path);
}

class Graphblas : public testing::Test {
  void SetUp() override {
    if (!is_built_with_graphblas()) GTEST_SKIP() << "built without GraphBLAS";
  }
};

TEST_F(Graphblas, IsWithinErrorBoundAtEveryLevel) {
  for (const int level : {0, 1, 2, 3}) {
    SCOPED_TRACE(testing::Message() << "level " << level);
    for (ModelParameters parameters : create_parameter_sets({1, 3, 12}, level)) {
      parameters.symbol_count = std::min(parameters.symbol_count, level < 2 ? 300U : 4U);
      check_against_oracle(parameters, {.engine = Engine::graphblas, .level = level},
                           {1, 2, 3, 4, 50});
    }
  }
}

TEST_F(Graphblas, StartsFromUniformInitialRow) {
  const Model model = create_random_model({.shape = GraphShape::chain, .state_count = 20'000});
  const std::vector<double> uniform_row(model.states.size());
  const std::vector<std::byte> steps(3);
  const auto compute_final_row = [&](const Runner& runner) {
    std::vector<double> final_row(uniform_row.size());
    Task task{.observations = steps.data(),
              .length = 3,
              .initial_row = uniform_row.data(),
              .final_row = final_row.data()};
    runner.run_tasks({&task, 1}, Precision::float64);
    return final_row;
  };
  EXPECT_EQ(compute_final_row(*make_graphblas_runner(model, {.level = 0}, {})),
            compute_final_row(*make_reference_runner(model, {})));
}

TEST_F(Graphblas, RejectsLevelExceedingMemoryLimitAndReportsSize) {
  // A rank-one block makes the products dense: 400 matrices of 2,000 x 2,000 9-byte entries.
  const ModelParameters rank_one_parameters{
      .shape = GraphShape::hub, .state_count = 2000, .symbol_count = 20};
  EXPECT_EQ(get_creation_error(rank_one_parameters, {.engine = Engine::graphblas, .level = 2}),
            "level 2 needs about 14.4 GB for 20^2 matrices, and the limit is 0.537 GB; choose a "
            "lower level or raise --memory");
  const ModelParameters chain_parameters{.shape = GraphShape::chain, .state_count = 2000};
  EXPECT_EQ(get_creation_error(chain_parameters, {.engine = Engine::graphblas, .level = 2}), "");
  EXPECT_NE(
      get_creation_error({.symbol_count = 1}, {.engine = Engine::graphblas, .level = 1'000'000}),
      "");
}

TEST_F(Graphblas, FallsBackToLevelZeroWhenLevelOneExceedsMemoryLimit) {
  const ModelParameters parameters{.state_count = 100, .symbol_count = 20};
  EngineOptions options{.engine = Engine::graphblas, .runtime = {.memory = 1 << 20}};
  check_against_oracle(parameters, options, {20});
  options.level = 1;
  EXPECT_NE(get_creation_error(parameters, options), "");
}

}  // namespace
}  // namespace vitgen::test
