// Specialised kernels must give results bit-identical to those of the generic engine.
#include "tests/runtime/cached_plans.hpp"
#include "tests/runtime/oracle_checks.hpp"

namespace vitgen::test {
namespace {

void expect_generated_matches_generic(const ModelParameters& parameters, EngineOptions options) {
  SCOPED_TRACE(testing::Message() << parameters << ' ' << get_name(*options.runtime.isa)
                                  << " kernel " << static_cast<int>(*options.kernel) << " level "
                                  << *options.level);
  const Model model = create_random_model(parameters);
  const OracleCases cases(model, create_mixed_inputs(model, {1, 2, 70, 200}, parameters.seed));
  options.engine = Engine::generic;
  const Decoder generic = make_decoder(model, options);
  options.engine = Engine::generated;
  const Decoder generated = make_decoder(model, options);
  cases.expect_batch_matches(generated);
  expect_identical_decodings(generated.decode(cases.get_inputs()),
                             generic.decode(cases.get_inputs()));
  EXPECT_EQ(generated.score(cases.get_inputs()), generic.score(cases.get_inputs()));
  expect_cached_plans_match(model, options, cases.get_inputs());
}

TEST(Generated, MatchesGenericForEveryShapeKernelLevelAndIsa) {
  std::size_t case_index = 0;
  for (ModelParameters parameters : create_parameter_sets({2, 9, 40, 200}, 7)) {
    const int level =
        parameters.symbol_count == 0
            ? 0
            : static_cast<int>(case_index / 3 % (parameters.state_count < 20 ? 3 : 2));
    if (level > 0) parameters.symbol_count = 3;
    for (const KernelKind kind : {KernelKind::lanes, KernelKind::rows}) {
      const Isa isa = get_supported_isas()[case_index++ % get_supported_isas().size()];
      ASSERT_NO_FATAL_FAILURE(expect_generated_matches_generic(
          parameters, {.level = level, .kernel = kind, .runtime = {.isa = isa}}));
    }
  }
}

}  // namespace
}  // namespace vitgen::test
