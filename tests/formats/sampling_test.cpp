#include <cmath>

#include "generator/model/sampler.hpp"
#include "tests/formats/sample_files.hpp"
#include "tests/support/error_assertions.hpp"
#include "tests/support/sum_product_oracle.hpp"

namespace vitgen::test {
namespace {

using Symbols = std::vector<Symbol>;

Symbols sample_sequences(const Model& model, std::size_t sequence_count, std::size_t length,
                         std::uint64_t seed = 1) {
  Symbols symbols(sequence_count * length);
  Sampler(model, length, seed).sample_symbols(symbols);
  return symbols;
}

double compute_log_likelihood(const Model& model, const Symbols& symbols) {
  return SumProductOracle(model).compute_posteriors({symbols}).log_prob;
}

TEST(SumProductOracle, MatchesMahoutLikelihood) {
  EXPECT_NEAR(std::exp(compute_log_likelihood(parse_model(create_mahout_file(false)),
                                              {1, 0, 2, 2, 0, 0, 1})),
              1.8425025504e-4, 1e-17);
}

TEST(Sampler, SequenceFrequenciesMatchLikelihoods) {
  const Model model = parse_model(kWeatherJson);
  constexpr std::size_t kSequenceCount = 50'000;
  const Symbols symbols = sample_sequences(model, kSequenceCount, 2);
  std::vector<double> frequencies(9);
  for (std::size_t i = 0; i < kSequenceCount; ++i)
    frequencies[(3 * symbols[2 * i]) + symbols[(2 * i) + 1]] += 1.0 / kSequenceCount;
  for (Symbol pair = 0; pair < 9; ++pair) {
    EXPECT_NEAR(frequencies[pair], std::exp(compute_log_likelihood(model, {pair / 3, pair % 3})),
                0.006);
  }
  EXPECT_EQ(sample_sequences(model, 1, 100, 5), sample_sequences(model, 1, 100, 5));
  EXPECT_NE(sample_sequences(model, 1, 100, 5), sample_sequences(model, 1, 100, 6));
}

TEST(Sampler, SamplesOnlyPathsThatReachAnEndState) {
  const Model model = parse_model(R"({"start": [1, 0, 0], "end": [0, 0, 1],
    "edges": [[0, 0, 0.01], [0, 1, 0.99], [1, 2, 1]], "emissions": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]})");
  EXPECT_EQ(sample_sequences(model, 1, 6), (Symbols{0, 0, 0, 0, 1, 2}));
  EXPECT_TRUE(
      throws_error_containing([&] { sample_sequences(model, 1, 2); }, "no sequence of length 2"));
}

}  // namespace
}  // namespace vitgen::test
