// Specialized sum-product kernels must give results bit-identical to those of the generic engine.
#include "tests/runtime/oracle_checks.hpp"
#include "tests/sum_product/sum_product_cases.hpp"

namespace vitgen::test {
namespace {

TEST(GeneratedSumProduct, MatchesTheOracleAndGenericForEveryShapeKernelAndIsa) {
  std::size_t case_index = 0;
  for (const ModelParameters& parameters : create_parameter_sets({3, 37}, 25)) {
    const Model model = create_random_model(parameters);
    const SumProductCases cases(model, create_mixed_inputs(model, {1, 2, 70}, parameters.seed));
    for (const KernelKind kernel : {KernelKind::lanes, KernelKind::rows}) {
      const Isa isa = get_supported_isas()[(case_index++ / 3) % get_supported_isas().size()];
      SCOPED_TRACE(testing::Message()
                   << parameters << ' ' << get_name(isa) << " kernel " << static_cast<int>(kernel));
      EngineOptions options{.engine = Engine::generated, .kernel = kernel, .runtime = {.isa = isa}};
      const Decoder generated = make_decoder(model, options);
      ASSERT_NO_FATAL_FAILURE(cases.expect_batch_matches(generated));
      options.engine = Engine::generic;
      ASSERT_NO_FATAL_FAILURE(expect_identical_sum_product(make_decoder(model, options), generated,
                                                           cases.get_inputs()));
    }
  }
}

}  // namespace
}  // namespace vitgen::test
