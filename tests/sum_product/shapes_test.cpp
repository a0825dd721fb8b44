// Likelihoods and posteriors of seeded models of every shape, on every engine and kernel.
#include <numeric>

#include "generator/engines/baseline/graphblas/graphblas.hpp"
#include "tests/runtime/oracle_checks.hpp"
#include "tests/sum_product/sum_product_cases.hpp"

namespace vitgen::test {
namespace {

constexpr std::size_t kMinMemory = 1 << 20;

SumProductCases create_cases(const ModelParameters& parameters,
                             const std::vector<std::size_t>& lengths) {
  const Model model = create_random_model(parameters);
  return {model, create_mixed_inputs(model, lengths, parameters.seed)};
}

TEST(SumProduct, SmallModelsOfEveryShape) {
  for (const ModelParameters& parameters : create_parameter_sets({1, 2, 3, 5, 8, 17}, 21)) {
    SCOPED_TRACE(parameters);
    ASSERT_NO_FATAL_FAILURE(
        create_cases(parameters, {0, 1, 2, 17, 64, 65, 130}).expect_all_kernels_match());
  }
}

TEST(SumProduct, LargerModelsOfEveryShape) {
  for (const ModelParameters& parameters : create_parameter_sets({33, 130}, 22)) {
    SCOPED_TRACE(parameters);
    ASSERT_NO_FATAL_FAILURE(create_cases(parameters, {1, 3, 40}).expect_all_kernels_match());
  }
}

TEST(SumProduct, LongSequencesOfEveryShapeWithinAMemoryLimit) {
  for (const ModelParameters& parameters : create_parameter_sets({4}, 23)) {
    SCOPED_TRACE(parameters);
    const Model model = create_random_model(parameters);
    const SumProductCases cases(model, {create_random_input(model, 30'000, parameters.seed)});
    ASSERT_NO_FATAL_FAILURE(cases.expect_all_kernels_match({.memory = kMinMemory}));
    ASSERT_NO_FATAL_FAILURE(
        cases.expect_batch_matches(make_decoder(model, {.engine = Engine::generic})));
  }
}

// Blocks, chunks and checkpoint intervals are powers of two or derive from the memory limit, and
// adjacent parts share one step.
TEST(SumProduct, LengthsAroundChunkBoundaries) {
  std::vector<std::size_t> lengths(140);
  std::iota(lengths.begin(), lengths.end(), 0);
  for (std::size_t boundary = 256; boundary <= 16'384; boundary *= 2) {
    for (std::size_t length = boundary - 2; length <= boundary + 2; ++length)
      lengths.push_back(length);
  }
  for (const std::uint32_t symbol_count : {0, 4}) {
    const Model model = create_random_model({.shape = GraphShape::self_loop_dominant,
                                             .state_count = 2,
                                             .symbol_count = symbol_count,
                                             .has_end_weights = true});
    const SumProductCases cases(model, create_random_batch(model, lengths, 1));
    ASSERT_NO_FATAL_FAILURE(cases.expect_all_kernels_match({.memory = kMinMemory}));
    cases.expect_streams_match(make_decoder(model, {.engine = Engine::generic}));
  }
}

TEST(SumProduct, ResultsDoNotDependOnTheThreadCount) {
  for (const GraphShape shape : {GraphShape::dense, GraphShape::self_loop_dominant,
                                 GraphShape::left_to_right, GraphShape::vocabulary}) {
    const Model model =
        create_random_model({.shape = shape, .state_count = 12, .symbol_count = 40});
    std::vector<std::size_t> lengths(300, 200);
    lengths.push_back(150'000);
    expect_identical_sum_product(
        make_decoder(model, {.engine = Engine::generic, .runtime = {.threads = 1}}),
        make_decoder(model, {.engine = Engine::generic, .runtime = {.threads = 3}}),
        create_random_batch(model, lengths, 2));
  }
}

TEST(SumProduct, GraphblasLikelihoodAtEveryLevel) {
  if (!is_built_with_graphblas()) GTEST_SKIP() << "this build has no GraphBLAS engine";
  int level = 0;
  for (ModelParameters parameters : create_parameter_sets({1, 3, 9}, 24)) {
    parameters.symbol_count = std::min(parameters.symbol_count, 4U);
    SCOPED_TRACE(parameters);
    const Decoder decoder = make_decoder(
        create_random_model(parameters),
        {.engine = Engine::graphblas, .level = parameters.symbol_count == 0 ? 0 : level++ % 3});
    ASSERT_TRUE(decoder.get_runner().supports_sum_product(/*needs_posteriors=*/false));
    ASSERT_NO_FATAL_FAILURE(create_cases(parameters, {0, 1, 2, 30}).expect_batch_matches(decoder));
  }
}

}  // namespace
}  // namespace vitgen::test
