// Compares the command line's results on ChromHMM's files with those of MakeSegmentation.
#include "tests/cli/workspace.hpp"

namespace vitgen::test {
namespace {

struct Sample {
  std::string cell;
  std::string chromosome;
};

class Chromhmm : public Workspace {
 protected:
  [[nodiscard]] std::string decode_sample(const Sample& sample, const std::string& options) const {
    return capture_output(
        "vitgen decode " + get_path("model_10.txt") +
        get_path("input/" + sample.cell + '_' + sample.chromosome + "_binary.txt.gz") + options);
  }
  [[nodiscard]] std::string read_expected_output(const std::string& name) const {
    return capture_output("gzip -dc " + get_path("expected/" + name));
  }
  /// Returns the quoted path of a data file, followed by a space.
  static std::string get_path(const std::string& name) {
    return "'" + get_data_path("chromhmm/" + name).string() + "' ";
  }

  std::vector<Sample> samples_{{"GM12878", "chr11"}, {"K562", "chr11"}, {"Masked", "chrM1"}};
  std::vector<std::string> engine_options_{"", "--engine reference", "--engine generated",
                                           "--engine generic --memory 1M"};
};

TEST_F(Chromhmm, SegmentsAreIdentical) {
  VITGEN_REQUIRE_DATA();
  for (const Sample& sample : samples_) {
    const std::string expected = read_expected_output(sample.cell + "_10_segments.bed.gz");
    for (const std::string& options : engine_options_) {
      EXPECT_TRUE(decode_sample(sample, "--algorithm posterior --report bed --chromosome-sizes " +
                                            get_path("lengths.txt") + options) == expected)
          << sample.cell << ' ' << options;
    }
  }
}

TEST_F(Chromhmm, PosteriorsAreIdenticalToFourDecimals) {
  VITGEN_REQUIRE_DATA();
  for (const Sample& sample : samples_) {
    const std::string file = read_expected_output("POSTERIOR/" + sample.cell + "_10_" +
                                                  sample.chromosome + "_posterior.txt.gz");
    const std::string expected = file.substr(file.find('\n') + 1);
    for (const std::string& options : engine_options_) {
      EXPECT_TRUE(decode_sample(sample, "--report posteriors --digits 4 " + options +
                                            " | cut -f 3-") == expected)
          << sample.cell << ' ' << options;
    }
  }
}

}  // namespace
}  // namespace vitgen::test
