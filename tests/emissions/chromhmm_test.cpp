// ChromHMM's model and input files.
#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "generator/engines/engine.hpp"
#include "generator/formats/model_reader.hpp"
#include "runtime/io/readers.hpp"
#include "tests/support/error_assertions.hpp"
#include "tests/support/files.hpp"

namespace vitgen::test {
namespace {

using Values = std::vector<double>;
using Records = std::vector<std::pair<std::string, Values>>;

/// NaN is not equal to itself, so `read_bins` can replace it with this value.
constexpr double kMissing = -1;

const std::string kModelText =
    "2\t2\tT\t-10.5\t200\nemissionprobs\t2\t1\tH3 K4\t1\t1.0\nprobinit\t2\t1.0\n"
    "transitionprobs\t1\t1\t1.0\ntransitionprobs\t2\t1\t1.0\nemissionprobs\t2\t1\tH3 "
    "K4\t0\t2.5E-299\n"
    "emissionprobs\t1\t0\tCTCF\t0\t0.75\nemissionprobs\t1\t0\tCTCF\t1\t0.25\n"
    "emissionprobs\t1\t1\tH3 K4\t0\t1.0\nemissionprobs\t2\t0\tCTCF\t1\t1.0\n";

Model parse_model_text(std::string_view text) {
  ByteSource source = ByteSource::open_memory("m", text);
  return read_model(source);
}

Records read_bins(ByteSource source, const Model& model, double missing_value = kMissing) {
  const Alphabet alphabet(model.alphabet);
  const std::size_t feature_count = model.distribution.feature_count;
  const auto reader = open_record_reader(
      std::move(source),
      Encoding::create_for_model(alphabet, {}, model.distribution.get_view(), model.features));
  Records records;
  for (Values block(7 * feature_count); reader->advance_to_next_record();) {
    Values& values = records.emplace_back(reader->get_name(), Values()).second;
    while (const std::size_t count = reader->read_steps(block.data(), 7))
      values.insert(values.end(), block.data(), block.data() + count * feature_count);
    std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, missing_value);
  }
  return records;
}

Records read_bins(std::string_view text, const Model& model = parse_model_text(kModelText)) {
  return read_bins(ByteSource::open_memory("in", text), model);
}

std::vector<std::vector<std::string>> read_compressed_table(const std::string& name) {
  ByteSource source = ByteSource::open_file(get_data_path(name));
  std::string text(8 << 20, '\0');
  text.resize(source.read_bytes(text));
  return parse_table(text);
}

TEST(ChromHmm, ReadsAModelInAnyLineOrder) {
  const Model model = parse_model_text(kModelText);
  EXPECT_EQ(model.states, (std::vector<std::string>{"T1", "T2"}));
  EXPECT_EQ(model.features, (std::vector<std::string>{"CTCF", "H3 K4"}));
  EXPECT_EQ(model.start, (Values{0, 1}));
  EXPECT_EQ(model.edges, (std::vector<Model::Edge>{{0, 0, 1}, {1, 0, 1}}));
  EXPECT_EQ(model.distribution.means, (Values{0.25, 0, 1, 1}));
  EXPECT_EQ(model.distribution.complements, (Values{0.75, 1, 0, 2.5e-299}));
}

TEST(ChromHmm, ReportsInvalidModels) {
  const auto expect_error = [](const std::string& text, std::string_view message) {
    EXPECT_TRUE(throws_error_containing([&] { parse_model_text(text); }, message));
  };
  expect_error(kModelText + "probinit\t3\t0.5\n", "m:11: expected a state from 1 to 2");
  expect_error(kModelText + "probinit\t2\t0.5\n", "m:11: this probinit line repeats");
  expect_error(kModelText + "transitionprobs\t2\t2\n", "has 3 fields; expected 4");
  expect_error(kModelText + "emissionprobs\t2\t0\tWCE\t0\t0\n", "named both 'CTCF' and 'WCE'");
  expect_error(kModelText.substr(0, kModelText.rfind("emission")), "may be truncated");
  expect_error("2000000\t1000000\tE\n", "may be truncated");
}

TEST(ChromHmm, ReadsBinsWithAnySeparatorsAndMarkOrder) {
  const Records expected{{"chr1", {0, 1, kMissing, 0, 1, 1}}};
  for (const std::string_view text :
       {"K562\tchr1\nCTCF\tH3 K4\n0\t1\n2\t0\n1\t1\n",
        "\xEF\xBB\xBFK562\tchr1\r\nCTCF\tH3 K4\r\n0\t1\r\n2\t0\r\n1\t1\r\n\r\n",
        "K562\tchr1\t\nCTCF\tH3 K4\t\n0 1\n 2 \t0\t\n1 1",
        "K562\tchr1\nH3 K4\tWCE\tCTCF\n1\t0\t0\n0\t0\t2\n1\t2\t1\n"}) {
    EXPECT_EQ(read_bins(text), expected) << text;
    EXPECT_EQ(read_bins(ByteSource::open_memory("in", text, 3), parse_model_text(kModelText)),
              expected);
  }
  EXPECT_EQ(read_bins("a\tX\nCTCF\tH3 K4\n0\t1\nb\t1\nH3 K4\tCTCF\n0\t1\n"),
            (Records{{"X", {0, 1}}, {"1", {1, 0}}}));
}

TEST(ChromHmm, ReportsInvalidBins) {
  const auto expect_error = [](const std::string& text, std::string_view message) {
    EXPECT_TRUE(throws_error_containing([&] { read_bins(text); }, message));
  };
  const std::string start = "K562\tchr1\nCTCF\tH3 K4\n0\t1\n";
  expect_error(start + "0\t3\n0\t0\n",
               "in:4: sequence 'chr1': expected 0, 1 or 2 (missing), but found '3'");
  expect_error(start + "0\t1\n0", "in:5: sequence 'chr1': a bin has 1 values for 2 marks");
  expect_error(start + "\n0\t1\n", "in:4: sequence 'chr1': a line between two bins is blank");
  expect_error("K562\tchr1\nCTCF\tWCE\n0\t1\n", "lacks the model's mark 'H3 K4'");
}

TEST(ChromHmm, DecodesManyMarksAndBinsThatNoStateCanEmit) {
  constexpr int kMarkCount = 70;
  std::string model_text = "1\t70\tE\nprobinit\t1\t1\ntransitionprobs\t1\t1\t1\n";
  std::string names;
  std::string zeros;
  for (int mark = 0; mark < kMarkCount; ++mark) {
    const std::string name = "M" + std::to_string(mark);
    model_text += "emissionprobs\t1\t" + std::to_string(mark) + '\t' + name + "\t0\t0.5\n";
    names += name + '\t';
    zeros += mark == 0 ? "" : "\t0";
  }
  const Model model = parse_model_text(model_text);
  const Values bins =
      read_bins("c\t1\n" + names + "\n0" + zeros + "\n1" + zeros, model).at(0).second;
  EXPECT_NEAR(make_decoder(model).compute_log_likelihood(Sequence(bins.data(), 2, kMarkCount)),
              kMarkCount * std::log(0.5) + std::log(1e-300), 1e-10);
}

TEST(ChromHmm, ReproducesThePosteriorsOfMakeSegmentation) {
  VITGEN_REQUIRE_DATA();
  const Model model = read_model(get_data_path("chromhmm/model_10.txt"));
  const auto [name, bins] =
      read_bins(ByteSource::open_file(get_data_path("chromhmm/input/Masked_chrM1_binary.txt.gz")),
                model, std::nan(""))
          .at(0);
  const auto expected =
      read_compressed_table("chromhmm/expected/POSTERIOR/Masked_10_" + name + "_posterior.txt.gz");
  const Values posteriors = make_decoder(model)
                                .compute_posteriors(Sequence(bins.data(), bins.size() / 10, 10))
                                .probabilities;
  ASSERT_EQ(posteriors.size(), 10 * (expected.size() - 2));
  for (std::size_t index = 0; index < posteriors.size(); ++index)
    ASSERT_NEAR(posteriors[index], std::stod(expected[2 + index / 10][index % 10]), 0.5001e-4)
        << index;
}

}  // namespace
}  // namespace vitgen::test
