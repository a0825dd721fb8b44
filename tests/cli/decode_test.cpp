#include "tests/cli/workspace.hpp"
#include "tests/formats/sample_files.hpp"
#include "tests/support/random.hpp"

namespace vitgen::test {
namespace {

using Decode = Workspace;
using Row = std::vector<std::string>;

constexpr std::string_view kThreeRecords = ">x\nAACA\n>dead\nAGA\n>\n";

/// FASTA records of alternating A and C runs for kIdentityModelJson, and their expected BED rows.
struct AlternatingRunInput {
  std::string fasta;
  std::string bed;

  void add_record(const std::string& name, std::size_t length, Random& random) {
    fasta += '>' + name + '\n';
    bool is_a = true;
    for (std::size_t start = 0, run_length = 0; start < length; start += run_length, is_a = !is_a) {
      run_length = std::min<std::size_t>(1 + random.sample_index(100), length - start);
      fasta += std::string(run_length, is_a ? 'A' : 'c') + '\n';
      bed += name + '\t' + std::to_string(start) + '\t' + std::to_string(start + run_length) +
             (is_a ? "\tlabel a\n" : "\tlabel_c\n");
    }
  }
};

TEST_F(Decode, ReportsScoresAndWarnsOfAnImpossibleSequence) {
  const ProcessResult outcome = run_shell("vitgen decode m.json -", kThreeRecords);
  EXPECT_EQ(outcome.exit_status, 0);
  EXPECT_EQ(outcome.standard_output,
            "name\tlength\tlog_prob\tlast_state\n"
            "x\t4\t-5.54517744447956\tin a\n"
            "dead\t3\t-inf\t.\n"
            "2\t0\t0\t.\n");
  EXPECT_EQ(outcome.standard_error,
            "warning: standard input: sequence 'dead' is impossible: no path can emit the symbol "
            "at position 2\n");
  EXPECT_EQ(run_shell("vitgen decode m.json - --quiet", kThreeRecords).standard_error, "");
}

TEST_F(Decode, ReportsCostsPathsAndBed) {
  EXPECT_EQ(capture_output("vitgen decode m.json - --report costs", ">x\nAACA\n>dead\nG"),
            "name\tin a\tc\nx\t8\tinf\ndead\tinf\tinf\n");
  EXPECT_EQ(
      capture_output("vitgen decode m.json - --report path", kThreeRecords),
      "name\tpath\tlog_prob\nx\tin_a in_a c in_a\t-5.54517744447956\ndead\t.\t-inf\n2\t.\t0\n");
  EXPECT_EQ(capture_output("vitgen decode m.json - --report bed", kThreeRecords),
            "x\t0\t2\tlabel a\nx\t2\t3\tlabel_c\nx\t3\t4\tlabel a\n");
}

TEST_F(Decode, DecodesMultipleInputsOfMixedFormatsInOrder) {
  directory_.write_file("my reads.FQ.GZ", compress_gzip("@q\nC\n+\nI\n"));
  directory_.write_file("empty", "");
  directory_.write_file("a.npy", create_npy_file("|u1", "(1,)", "\1"));
  EXPECT_EQ(capture_output(
                "vitgen decode <(gzip <m.json) 'my reads.FQ.GZ' empty - a.npy --report bed", "A\n"),
            "q\t0\t1\tlabel_c\n1\t0\t1\tlabel a\n2\t0\t1\tlabel_c\n");
  EXPECT_EQ(capture_output("vitgen decode m.json empty"), "name\tlength\tlog_prob\tlast_state\n");
}

TEST_F(Decode, SumsAmbiguousAndMissingSymbols) {
  const auto decode_costs = [&](const std::string& options, std::string_view input) {
    return parse_table(capture_output("vitgen decode m.json - --report costs " + options, input))
        .at(1);
  };
  EXPECT_EQ(decode_costs("", "NY"), (Row{"0", "3", "2"}));
  EXPECT_EQ(decode_costs("--unknown missing", "-Y"), (Row{"0", "3", "2"}));
  EXPECT_EQ(decode_costs("--unknown c", "N?"), (Row{"0", "inf", "3"}));
}

TEST_F(Decode, ReadsPerStepScores) {
  directory_.write_file(
      "s.json", R"({"start": [1, 1], "transitions": [[1, 1], [1, 1]], "score_column": [2, 0]})");
  directory_.write_file(
      "s.npy",
      create_npy_file("<f4", "(2, 4)", serialize_values<float>({-1, 9, -2, 9, -4, 9, -3, 9})));
  const Row row = parse_table(capture_output("vitgen decode s.json s.npy --report path")).at(1);
  EXPECT_EQ(row[1], "1 0");
  EXPECT_NEAR(std::stod(row[2]), -4, 1e-4);
}

// With --memory 1M, records of 65,536 steps or more are streamed.
TEST_F(Decode, OutputIsIndependentOfThreadCountMemoryLimitAndDestination) {
  Random random(1);
  AlternatingRunInput input;
  for (const std::size_t length : {5, 65'535, 65'536, 65'537, 0, 131'072, 700'000, 9}) {
    input.add_record("long" + std::to_string(length), length, random);
    for (int i = 0; i < 300; ++i) input.add_record("s", random.sample_index(200), random);
  }
  directory_.write_file("in.fa", input.fasta);
  for (const std::string options :
       {"--threads 1 --memory 1M | cat", "--threads 3 --memory 1M >out; cat out",
        "--threads 2 -o out; cat out"}) {
    EXPECT_TRUE(capture_output("vitgen decode m.json in.fa --report bed " + options) == input.bed)
        << options;
  }
  for (const std::string report : {"scores", "costs", "path"}) {
    const std::string command = "vitgen decode m.json in.fa --report " + report;
    EXPECT_TRUE(capture_output(command + " --threads 1") ==
                capture_output(command + " --threads 3 --memory 1M"))
        << report;
  }
}

TEST_F(Decode, DiscardsPartialOutputOfImpossibleOrInvalidLongSequence) {
  Random random(2);
  AlternatingRunInput input;
  input.add_record("first", 1000, random);
  const std::string first_record_bed = input.bed;
  input.add_record("second", 2'200'000, random);
  directory_.write_file("impossible.fa", input.fasta + "GA\n>last\nC\n");
  directory_.write_file("bad.fa", input.fasta + "?A\n");
  for (const std::string output : {" | cat", " >out; cat out", " >>more; cat more; rm more"}) {
    const std::string command = "vitgen decode m.json --report bed --memory 16M ";
    const ProcessResult impossible_outcome = run_shell(command + "impossible.fa" + output);
    EXPECT_TRUE(impossible_outcome.standard_output == first_record_bed + "last\t0\t1\tlabel_c\n")
        << output;
    EXPECT_NE(impossible_outcome.standard_error.find("position 2200001"), std::string::npos)
        << impossible_outcome.standard_error;
    EXPECT_TRUE(run_shell(command + "bad.fa" + output).standard_output == first_record_bed)
        << output;
  }
  EXPECT_EQ(parse_table(capture_output("vitgen decode m.json impossible.fa --report path")).at(2),
            (Row{"second", ".", "-inf"}));
}

TEST_F(Decode, RejectsInvalidInputWithStatusOne) {
  directory_.write_file("in.fa", ">a\nAC\n>b\nA-\n");
  directory_.write_file("in.txt", "3 1 2\n");
  expect_failure("vitgen decode m.json in.fa", 1,
                 "in.fa:4: sequence 'b': unknown symbol '-' at position 2");
  expect_failure("vitgen decode m.json in.txt absent", 1, "absent: cannot open");
  expect_failure("vitgen decode m.json .", 1, ".: cannot read");
  expect_failure("vitgen decode in.fa m.json", 1, "give the model first");
  expect_failure("vitgen decode in.txt m.json", 1, "give the model first");
  expect_failure("vitgen decode m.json in.fa --unknown Z", 1, "--unknown");
}

TEST_F(Decode, RejectsInvalidUsageWithStatusTwo) {
  expect_failure("vitgen", 2, "Usage");
  expect_failure("vitgen decod", 2, "decod");
  expect_failure("vitgen decode m.json", 2, "INPUT");
  expect_failure("vitgen decode - -", 2, "only once");
  for (const std::string option :
       {"--report vcf", "--threads 0", "--memory lots", "--level -1", "--isa mmx", "--fast"}) {
    expect_failure("vitgen decode m.json - " + option, 2, option.substr(0, option.find(' ')));
  }
}

}  // namespace
}  // namespace vitgen::test
