// Tests of the convert, sample and viterbi commands.
#include <cmath>

#include "tests/cli/workspace.hpp"
#include "tests/formats/sample_files.hpp"

namespace vitgen::test {
namespace {

using Commands = Workspace;

TEST_F(Commands, ConvertPreservesModelOrReportsDataLoss) {
  EXPECT_EQ(parse_model(capture_output("vitgen convert m.json -o n.JSON && cat n.JSON")),
            parse_model(kIdentityModelJson));
  EXPECT_NE(
      run_shell("vitgen convert m.json -o m.chmm").standard_error.find("cannot represent names"),
      std::string::npos);
  EXPECT_EQ(capture_output("vitgen decode m.chmm - --report bed", "AC"),
            "0\t0\t1\t0\n0\t1\t2\t1\n");

  directory_.write_file("scores.json", R"({"start": [1], "transitions": [[1]]})");
  expect_failure("vitgen convert scores.json -o lost.chmm", 1, "cannot represent");
  expect_failure("vitgen convert m.json -o lost.xml", 2, ".json or .chmm");
  EXPECT_FALSE(list_files().contains("lost.chmm"));
}

TEST_F(Commands, SamplesDecodeIdenticallyInEveryFormat) {
  const auto sample_and_decode = [&](const std::string& file) {
    return capture_output("vitgen sample m.json --count 3 --length 130 --seed 4 -o " + file +
                          " && vitgen decode m.json --report path " + file);
  };
  const std::string expected = sample_and_decode("s.txt");
  EXPECT_EQ(parse_table(expected).size(), 4);
  EXPECT_EQ(sample_and_decode("s.fa"), expected);
  EXPECT_EQ(sample_and_decode("s.ess"), expected);
  EXPECT_TRUE(read_file(directory_ / "s.fa").starts_with(">0\n"));
}

TEST_F(Commands, ViterbiAcceptsMahoutFlagsAndFiles) {
  directory_.write_file("h.model", create_mahout_file(true));
  directory_.write_file("in", "1 0 2\n2 0\r\n0 1\n");
  EXPECT_EQ(capture_output("vitgen viterbi -m h.model -i in -o out && cat out"), "2 0 3 3 0 0 2 ");
  const std::string text =
      capture_output("vitgen viterbi --model h.model --input in --output out --likelihood");
  EXPECT_TRUE(text.starts_with("Likelihood: 1.84250255")) << text;
  EXPECT_NE(text.find("E-4\nLog-likelihood: -8.5992"), std::string::npos) << text;
  expect_failure("echo 1 x | vitgen viterbi -m h.model -i - -o out", 1, "'x' at position 2");
}

TEST_F(Commands, RejectsRereadingAPipeAndDuplicateOutputPaths) {
  expect_failure("vitgen viterbi -m - -i - -o out <m.json", 2, "only once");
  expect_failure("vitgen bench - --input - <m.json", 2, "only once");
  expect_failure("echo A | vitgen bench m.json m.json --input -", 2, "a pipe");
  expect_failure("echo A | vitgen bench m.json --input - -o f --plot ./f", 2, "the same file");
}

TEST_F(Commands, ViterbiPrintsLogLikelihoodWhenLikelihoodUnderflows) {
  const std::string text =
      capture_output("printf '3 %.0s' {1..2000} | vitgen viterbi -m m.json -i - -o out -l");
  constexpr std::string_view kExpectedPrefix = "Likelihood: 0.0\nLog-likelihood: ";
  ASSERT_TRUE(text.starts_with(kExpectedPrefix)) << text;
  EXPECT_NEAR(std::stod(text.substr(kExpectedPrefix.size())), 2000 * std::log(0.5), 1e-9);
}

}  // namespace
}  // namespace vitgen::test
