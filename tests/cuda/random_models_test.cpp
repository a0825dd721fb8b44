// Tests the planner's default kernels for seeded models of every shape on the CUDA emulator.
#include <gtest/gtest.h>

#include "tests/runtime/oracle_checks.hpp"

namespace vitgen::test {
namespace {

class CudaRandomModelTest : public testing::TestWithParam<ModelParameters> {};

TEST_P(CudaRandomModelTest, StaysWithinErrorBound) {
  const Model model = create_random_model(GetParam());
  const Decoder decoder = make_decoder(model, {.engine = Engine::cuda});
  const OracleCases cases(model, create_mixed_inputs(model, {0, 1, 2, 65, 200}, GetParam().seed));
  cases.expect_batch_matches(decoder);
  // Long enough to be chunked, except for large models, whose transfer matrices would take minutes.
  const std::size_t length = model.states.size() < 16 ? 9000 : 300;
  const OracleCases long_case(model, {create_random_input(model, length, GetParam().seed)});
  long_case.expect_batch_matches(decoder);
  long_case.expect_streams_match(decoder, {1, length - 100});
}

INSTANTIATE_TEST_SUITE_P(Models, CudaRandomModelTest,
                         testing::ValuesIn(create_parameter_sets({1, 9, 70}, 5)));

}  // namespace
}  // namespace vitgen::test
