#include <gtest/gtest.h>

#include <array>
#include <limits>

#include "generator/bench/models.hpp"
#include "generator/engines/baseline/graphblas/graphblas.hpp"
#include "tests/support/files.hpp"
#include "tests/support/subprocess.hpp"

namespace vitgen::test {
namespace {

using testing::IsSubstring;

bench::Results make_synthetic_results() {
  const bench::Timing slow{
      .cold_start_seconds = 1.5, .specialising_seconds = 0.5, .run_seconds = 1};
  const bench::Timing fast{
      .cold_start_seconds = 0.002, .planning_seconds = 0.0005, .run_seconds = 0.0015};
  const bench::Timing rejected{.error_message = "too large"};
  return {
      .peak_throughput = {Isa::avx2, "int32", 5e10},
      .engines = {"slow", "fast"},
      .models = {"a.chmm", "b.chmm"},
      .inputs = {"x<&>.fa", "y\xff.fa"},
      .cases = {
          {.model_index = 0, .input_index = 0, .state_count = 100, .timings = {slow, fast}},
          {.model_index = 1, .input_index = 0, .state_count = 200, .timings = {slow, fast}},
          {.model_index = 0, .input_index = 1, .state_count = 100, .timings = {slow, fast}},
          {.model_index = 1, .input_index = 1, .state_count = 200, .timings = {rejected, fast}}}};
}

TEST(Bench, SumsOverModelsAndOmitsTotalIfOneIsRejected) {
  const std::string text = bench::format_tables(make_synthetic_results());
  EXPECT_PRED_FORMAT2(IsSubstring,
                      "from an empty cache, ms\n"
                      "input       slow  fast\n"
                      "x<&>.fa     3000  4.00\n"
                      "y\xff.fa    refused  4.00\n",
                      text);
  EXPECT_PRED_FORMAT2(IsSubstring, "slow refused 1 of 4 cases. b.chmm: too large", text);
}

TEST(Bench, EscapesFileNamesInSvg) {
  const std::string svg = bench::format_svg(make_synthetic_results());
  EXPECT_PRED_FORMAT2(IsSubstring, ">x&#60;&#38;&#62;.fa</text>", svg);
  EXPECT_EQ(svg.find('\xff'), std::string::npos);
}

TEST(Bench, ThrowsWhenScoresDiffer) {
  const std::vector<Symbol> symbols(1000);
  const std::array batch{Sequence(symbols)};
  const auto compare_scores = [&](double a, double b, bool float32 = false) {
    bench::require_matching_scores({"one", {a}}, {"other", {b}, float32}, batch);
  };
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  EXPECT_NO_THROW(compare_scores(-2000, -2000.005));
  EXPECT_NO_THROW(compare_scores(-kInfinity, -kInfinity));
  EXPECT_NO_THROW(compare_scores(-2000, -2000.1, true));
  EXPECT_THROW(compare_scores(-2000, -2000.1), Error);
  EXPECT_THROW(compare_scores(-2000, -2001, true), Error);
  EXPECT_THROW(compare_scores(-2000, -kInfinity), Error);
  EXPECT_THROW(compare_scores(-2000, std::numeric_limits<double>::quiet_NaN()), Error);
}

class BenchCommand : public testing::Test {
 protected:
  ProcessResult run_bench(std::vector<std::string> arguments,
                          std::string_view sequences = "0 1 1 0 1\n1 1\n") {
    const auto model = directory_.write_file("coin.json", R"({"start": [0.5, 0.5],
        "transitions": [[0.9, 0.1], [0.2, 0.8]], "emissions": [[0.5, 0.5], [0.1, 0.9]]})");
    arguments.insert(arguments.begin(),
                     {"bench", model, "--input", directory_.write_file("tosses.txt", sequences),
                      "--seconds", "0"});
    return run_vitgen(arguments);
  }

  TemporaryDirectory directory_;
};

TEST_F(BenchCommand, TimesAndPlotsEveryEngine) {
  const ProcessResult outcome =
      run_bench({"--report", "path", "--plot", directory_ / "figure.svg"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome;
  EXPECT_PRED_FORMAT2(IsSubstring, "graphblas:1  graphblas:2  generic  generated",
                      outcome.standard_output);
  EXPECT_EQ(!outcome.standard_output.contains("refused"), is_built_with_graphblas()) << outcome;
  EXPECT_PRED_FORMAT2(IsSubstring, ">tosses.txt</text>", read_file(directory_ / "figure.svg"));
}

TEST_F(BenchCommand, RecompilesForEachEngine) {
  const ProcessResult outcome = run_bench({"--json", "--engines", "generated,generated:auto"});
  ASSERT_EQ(outcome.exit_status, 0) << outcome;
  EXPECT_PRED_FORMAT2(IsSubstring, R"("steps": 7,)", outcome.standard_output);
  EXPECT_PRED_FORMAT2(IsSubstring, R"("compiling": )", outcome.standard_output);
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, R"("compiling": 0.0,)", outcome.standard_output);
}

TEST_F(BenchCommand, ReportsInvalidEngineListAndEmptyInput) {
  for (const char* engines : {"", "fast", "generic,", "generic:", "generic:wide", "generic:1x"}) {
    const ProcessResult outcome = run_bench({"--engines", engines});
    EXPECT_EQ(outcome.exit_status, 2) << engines;
    EXPECT_PRED_FORMAT2(IsSubstring, "--engines: ", outcome.standard_error);
  }
  const ProcessResult empty = run_bench({}, "");
  EXPECT_EQ(empty.exit_status, 1);
  EXPECT_PRED_FORMAT2(IsSubstring, "tosses.txt: the input has 0 steps", empty.standard_error);
}

}  // namespace
}  // namespace vitgen::test
