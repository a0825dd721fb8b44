// BED and bedGraph: their options, and runs of N.
#include "tests/cli/workspace.hpp"

namespace vitgen::test {
namespace {

using Track = Workspace;

TEST_F(Track, AppliesBinSizeClippingLabelAndMinimumLength) {
  directory_.write_file("in.fa", ">x\nAACAAAC\n>y\nCC\n");
  directory_.write_file("sizes", "\xEF\xBB\xBF# sizes\r\n\"x\"\t65\t3\t80\t81\r\nz 5");
  const std::string command = "vitgen decode m.json in.fa --report bed ";
  EXPECT_EQ(capture_output(command + "--bin-size 10 --chromosome-sizes sizes"),
            "x\t0\t20\tlabel a\nx\t20\t30\tlabel_c\nx\t30\t60\tlabel a\nx\t60\t65\tlabel_c\n"
            "y\t0\t20\tlabel_c\n");
  EXPECT_EQ(capture_output(command + "--label 'label a'"), "x\t0\t2\tlabel a\nx\t3\t6\tlabel a\n");
  EXPECT_EQ(capture_output(command + "--min-length 30 --bin-size 10"), "x\t30\t60\tlabel a\n");

  const ProcessResult outcome = run_shell(command + "--bin-size 25 --chromosome-sizes sizes");
  EXPECT_EQ(outcome.standard_output, "x\t0\t50\tlabel a\nx\t50\t65\tlabel_c\ny\t0\t50\tlabel_c\n");
  EXPECT_NE(outcome.standard_error.find("sequence 'x' has a step at base 151"), std::string::npos);
}

TEST_F(Track, RejectsInvalidOptions) {
  const std::string command = "vitgen decode m.json /dev/null ";
  expect_failure(command + "--report bed --label b", 1, "no label 'b'; its labels are 'label a'");
  expect_failure(command + "--report bedgraph", 2, "requires --label");
  expect_failure(command + "--report bed --bin-size 0", 2, "--bin-size: 0");
  for (const std::string option : {"--bin-size 2", "--label c", "--min-length 2", "--label-gaps",
                                   "--chromosome-sizes x", "--digits 2"})
    expect_failure(command + option, 2, option.substr(0, option.find(' ')) + " requires --report");
  for (const auto& [text, message] : {std::pair("chrom\tsize\n", "sizes:1: expected a name"),
                                      std::pair("x\t1\ny\n", "sizes:2: expected a name"),
                                      std::pair("x\t1\nx\t2\n", "'x' is listed twice"),
                                      std::pair("", "lists no chromosome sizes")}) {
    directory_.write_file("sizes", text);
    expect_failure(command + "--report bed --chromosome-sizes sizes", 1, message);
  }
  expect_failure(command + "--report bed --chromosome-sizes sizes -o sizes", 1, "replace an input");
}

TEST_F(Track, OmitsRunsOfOneHundredNs) {
  const std::string fasta = ">x\nAA" + std::string(99, 'N') + "A" + std::string(100, 'n') +
                            "A\n>y\n" + std::string(100, 'N') + "\n";
  const std::string command = "vitgen decode m.json - --report bed";
  EXPECT_EQ(capture_output(command + " | cut -f 1-3", fasta), "x\t0\t102\nx\t202\t203\n");
  EXPECT_EQ(capture_output(command + " --label-gaps | cut -f 1-3", fasta),
            "x\t0\t203\ny\t0\t100\n");
  EXPECT_EQ(capture_output(command + "graph --label 'label a'", fasta),
            "x\t0\t2\t1\nx\t2\t101\t0.5\nx\t101\t102\t1\nx\t202\t203\t1\n");
}

// With --memory 1M, a long record is read in blocks of 65,536 steps. Runs of 99 and 100 Ns end at,
// straddle and start at those boundaries.
TEST_F(Track, FindsGapsAcrossBlocksAndThreads) {
  constexpr std::size_t kBlockSize = 65'536;
  std::string letters(10 * kBlockSize, 'A');
  std::string expected;
  std::size_t boundary = 0;
  std::size_t row_start = 0;
  const auto insert_ns = [&](std::size_t start, std::size_t length) {
    letters.replace(start, length, length, 'N');
    if (length < 100) return;
    expected += "x\t" + std::to_string(row_start) + '\t' + std::to_string(start) + "\tlabel a\n";
    row_start = start + length;
  };
  for (const std::size_t length : {99, 100}) {
    for (const std::size_t offset : {0, 1, 99})
      insert_ns((boundary += kBlockSize) - offset, length);
  }
  insert_ns(boundary + 5000, 2 * kBlockSize);
  insert_ns(letters.size() - 100, 100);
  directory_.write_file("in.fa", ">x\n" + letters + '\n');
  for (const std::string options : {"--memory 1M --threads 1", "--memory 1M --threads 3",
                                    "--memory 1M --algorithm posterior", "--threads 2"}) {
    EXPECT_EQ(capture_output("vitgen decode m.json in.fa --report bed " + options), expected)
        << options;
  }
}

TEST_F(Track, CpgExampleLabelsRunsOfNAsGaps) {
  std::string sea;
  std::string island;
  for (int i = 0; i < 50; ++i) {
    sea += "AT";
    island += "CG";
  }
  EXPECT_EQ(
      capture_output("vitgen decode " + get_source_path("examples/cpg_islands/cpg.json").string() +
                         " - --report bed",
                     ">x\n" + sea + std::string(80, 'N') + sea + "\n>y\n" + island + "N" + island),
      "x\t0\t100\tsea\nx\t100\t180\tgap\nx\t180\t280\tsea\ny\t0\t201\tisland\n");
}

}  // namespace
}  // namespace vitgen::test
