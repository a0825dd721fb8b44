// The commands, with models that have emission distributions.
#include <string>

#include "tests/cli/workspace.hpp"

namespace vitgen::test {
namespace {

class DistributionCommands : public Workspace {
 protected:
  DistributionCommands() {
    directory_.write_file("g.json", read_file(get_source_path("examples/regimes/regimes.json")));
    directory_.write_file("counts.json", R"({"start": [1], "transitions": [[1]],
        "emission_distribution": {"type": "multinomial", "probabilities": [[0, 1]]}})");
  }
};

TEST_F(DistributionCommands, SampledTablesAndArraysDecodeAlike) {
  const std::string sample = "vitgen sample g.json --count 3 --length 40 --seed 2 -o ";
  const std::string expected = capture_output(sample + "x.npy && vitgen decode g.json x.npy");
  EXPECT_EQ(parse_table(expected).size(), 4);
  for (const std::string name : {"x.csv", "x.tsv"}) {
    EXPECT_EQ(
        capture_output(sample + name + " && vitgen decode g.json --group-by sequence " + name),
        expected);
  }
  EXPECT_EQ(capture_output("vitgen convert g.json -o c.json && vitgen decode c.json x.npy"),
            expected);
}

TEST_F(DistributionCommands, SampleChecksItsOptions) {
  EXPECT_EQ(capture_output("vitgen sample counts.json --length 2 --trials 12"), "0\t12\n0\t12\n");
  expect_failure("vitgen sample g.json --trials 2", 2, "only to a multinomial model");
  expect_failure("vitgen sample g.json -o x.fa", 2, "expected --format table or npy");
  expect_failure("vitgen sample m.json -o x.npy", 2, "not supported for symbols");
}

TEST_F(DistributionCommands, ATableOfCountsWithATitleIsNotChromHmmInput) {
  directory_.write_file("in.txt", "Counts\t2024\na\tb\n2\t0\n");
  expect_failure("vitgen decode counts.json in.txt", 1, "--header");
}

TEST_F(DistributionCommands, ReproducesTheSegmentsOfChromHmm) {
  VITGEN_REQUIRE_DATA();
  for (const std::string name : {"GM12878_chr11", "K562_chr11", "Masked_chrM1"}) {
    const std::string variables = "data='" + get_data_path("chromhmm").string() + "' name=" + name;
    EXPECT_EQ(
        capture_output(variables + R"(; vitgen decode "$data/model_10.txt" \
        "$data/input/${name}_binary.txt.gz" --algorithm posterior --report bed \
        --chromosome-sizes "$data/lengths.txt")"),
        capture_output(variables + R"(; zcat "$data/expected/${name%_*}_10_segments.bed.gz")"));
  }
}

TEST_F(DistributionCommands, OneFeatureMayBeOnOneLine) {
  directory_.write_file("p.json", R"({"start": [1], "transitions": [[1]],
      "emission_distribution": {"type": "poisson", "rates": [2]}})");
  const std::string expected = capture_output("vitgen decode p.json -", "0\nNA\n12\n");
  EXPECT_EQ(capture_output("vitgen decode p.json -", "0 NA\t12\r\n"), expected);
  EXPECT_TRUE(capture_output("vitgen decode p.json - --format text", "0 NA 12\n1 2\n")
                  .starts_with(expected));
  expect_failure("printf '3 1\\n1 2\\n' | vitgen decode p.json -", 1, "--columns");
  expect_failure("echo 0 1,5 | vitgen decode p.json -", 1, "but found '1,5'");
}

TEST_F(DistributionCommands, ExplainDescribesTheDistribution) {
  const std::string text = capture_output("vitgen explain g.json");
  EXPECT_TRUE(text.contains("reads 2 gaussian features")) << text;
  EXPECT_TRUE(text.contains("Emissions: gaussian, full covariance")) << text;
}

}  // namespace
}  // namespace vitgen::test
