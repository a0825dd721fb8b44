// Decoders that vitgen_add_decoder generated with each value of ALGORITHMS.
#include <gmock/gmock.h>

#include <algorithm>

#include "casino_forward.hpp"
#include "casino_posteriors.hpp"
#include "casino_viterbi.hpp"
#include "generator/engines/engine.hpp"
#include "generator/formats/model_reader.hpp"
#include "tests/support/files.hpp"
#include "tests/support/random_input.hpp"

namespace vitgen::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

Model read_casino() {
  return read_model(get_source_path("examples/casino/casino.json"),
                    [](const std::string& /*warning*/) {});
}

bool has_kernel(const CompiledModel& model, Recurrence recurrence) {
  return std::ranges::contains(model.kernels, recurrence, &Kernel::recurrence);
}

TEST(GeneratedSource, PosteriorsEqualThoseOfTheGenericEngine) {
  ASSERT_TRUE(has_kernel(casino_posteriors::model(), Recurrence::backward));
  const Model model = read_casino();
  const auto inputs = create_random_batch(model, {1, 70, 300, 30'000}, 1);
  for (const Isa isa : get_supported_isas()) {
    const Decoder generated(casino_posteriors::model(), {.isa = isa});
    const Decoder generic =
        make_decoder(model, {.engine = Engine::generic, .runtime = {.isa = isa}});
    EXPECT_EQ(generated.compute_log_likelihood(inputs), generic.compute_log_likelihood(inputs));
    for (const TestSequence& input : inputs)
      EXPECT_EQ(generated.compute_posteriors(input).probabilities,
                generic.compute_posteriors(input).probabilities);
  }
}

TEST(GeneratedSource, ForwardAloneComputesPosteriorsWithScalarCode) {
  ASSERT_TRUE(has_kernel(casino_forward::model(), Recurrence::forward));
  ASSERT_FALSE(has_kernel(casino_forward::model(), Recurrence::backward));
  const TestSequence input = create_random_input(read_casino(), 500, 1);
  const Posteriors expected = Decoder(casino_posteriors::model()).compute_posteriors(input);
  const Decoder decoder(casino_forward::model());
  EXPECT_NEAR(decoder.compute_log_likelihood(input), expected.log_prob, 1e-9);
  EXPECT_THAT(decoder.compute_posteriors(input).probabilities,
              Pointwise(DoubleNear(1e-12), expected.probabilities));
}

TEST(GeneratedSource, ViterbiAloneNamesTheMissingOption) {
  const Decoder decoder(casino_viterbi::model());
  EXPECT_THAT([&] { return decoder.compute_log_likelihood(decoder.encode("66")); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("ALGORITHMS")));
}

}  // namespace
}  // namespace vitgen::test
