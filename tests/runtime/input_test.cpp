// The sequence types that a Decoder accepts, and the invalid inputs that it rejects.
#include <cmath>

#include "tests/runtime/oracle_checks.hpp"
#include "tests/support/error_assertions.hpp"

namespace vitgen::test {
namespace {

Decoder create_decoder(std::uint32_t symbol_count) {
  return make_decoder(create_random_model({.state_count = 3, .symbol_count = symbol_count}),
                      {.engine = Engine::generic});
}

template <class... Integer>
void expect_integer_types_match(std::uint32_t symbol_count) {
  const Decoder decoder = create_decoder(symbol_count);
  const std::vector<Symbol> reference_symbols{0, 3, 1, 2, 2, 0, 3};
  const auto check_type = [&]<class T>(T /*type*/) {
    std::vector<T> converted_symbols(reference_symbols.begin(), reference_symbols.end());
    EXPECT_EQ(decoder.score(converted_symbols), decoder.score(reference_symbols));
    if (std::is_signed_v<T> || sizeof(T) > 1 || symbol_count < 255) {
      converted_symbols[4] = static_cast<T>(-1);
      EXPECT_TRUE(capture_error_message([&] {
                    return decoder.score(converted_symbols);
                  }).starts_with("step 4: the symbol "));
    }
  };
  (check_type(Integer{}), ...);
}

TEST(TestSequence, AcceptsEveryIntegerType) {
  for (const std::uint32_t symbol_count : {4U, 255U, 256U, 300U}) {
    expect_integer_types_match<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t,
                               std::uint32_t, std::int32_t, std::uint64_t, std::int64_t>(
        symbol_count);
  }
}

TEST(TestSequence, AcceptsNegativeStride) {
  const Decoder decoder = create_decoder(4);
  const std::vector<int> interleaved_symbols{0, 9, 3, 9, 1};
  Sequence reversed_view(interleaved_symbols);
  reversed_view = reversed_view.get_subsequence(4, 3);
  reversed_view.stride *= -2;
  EXPECT_EQ(decoder.score(reversed_view), decoder.score(std::vector{1, 3, 0}));
}

TEST(TestSequence, RejectsOutOfRangeSymbolEqualToAmbiguityCode) {
  const Decoder decoder = create_decoder(4);
  const std::vector<std::vector<Symbol>> batch{{0, 1}, {0, 1, 4}};
  EXPECT_EQ(
      capture_error_message([&] { return decoder.score(batch); }),
      "sequence 1, step 2: the symbol 4 is outside the alphabet; the model's symbols are 0 to 3");
  EXPECT_GT(decoder.score(decoder.encode("ACN")), decoder.score(decoder.encode("ACT")));
}

TEST(TestSequence, RejectsInvalidScores) {
  const Decoder decoder = create_decoder(0);
  std::vector<float> scores(12, -1);
  const auto get_error_message = [&](std::size_t column_count) {
    return capture_error_message(
        [&] { return decoder.score(Sequence(scores.data(), 12 / column_count, column_count)); });
  };
  EXPECT_TRUE(get_error_message(4).starts_with("a step has 4 scores, but the model reads 3"));
  scores[7] = NAN;
  EXPECT_TRUE(get_error_message(3).starts_with("step 2: the score in column 1 is NaN"));
  scores[7] = INFINITY;
  EXPECT_TRUE(get_error_message(3).starts_with("step 2: the score in column 1 is inf"));
  scores[7] = -INFINITY;
  EXPECT_EQ(get_error_message(3), "");
  EXPECT_THROW(static_cast<void>(decoder.score(std::vector{0, 1})), Error);
}

TEST(TestSequence, HandlesScoresOfMixedMagnitude) {
  const Model model = create_random_model(
      {.shape = GraphShape::self_loop_dominant, .state_count = 5, .symbol_count = 0});
  std::vector<TestSequence> inputs = create_random_batch(model, {50, 30000}, 1);
  for (TestSequence& input : inputs) {
    for (std::size_t i = 0; i < input.scores.size(); i += 7) input.scores[i] = -1e9;
  }
  OracleCases(model, inputs).expect_batch_matches(make_decoder(model, {.engine = Engine::generic}));
}

}  // namespace
}  // namespace vitgen::test
