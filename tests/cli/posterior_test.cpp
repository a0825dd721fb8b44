// `likelihood`, `decode --algorithm posterior` and the reports of posteriors, against the oracle.
#include <algorithm>
#include <array>
#include <cstring>

#include "generator/formats/model_reader.hpp"
#include "tests/cli/workspace.hpp"
#include "tests/support/sum_product_oracle.hpp"

namespace vitgen::test {
namespace {

using Row = std::vector<std::string>;

/// The most probable state, c, does not have the most probable label, x. No state emits G.
constexpr std::string_view kModelJson = R"({
  "states": ["a", "c", "b"], "labels": ["x", "y", "x"], "alphabet": ["A", "C", "G", "T"],
  "start": [0.3, 0.4, 0.3], "end": [1, 1, 1],
  "transitions": [[0.9, 0.05, 0.05], [0.1, 0.8, 0.1], [0.02, 0.03, 0.95]],
  "emissions": [[0.4, 0.1, 0, 0.5], [0.1, 0.4, 0, 0.5], [0.25, 0.25, 0, 0.5]]})";

class Posterior : public Workspace {
 protected:
  /// With --memory 1M, the records of 3,000 and 70,000 steps are streamed, and the latter's
  /// observations pass through a temporary file.
  Posterior() {
    const Model model = read_model(directory_.write_file("p.json", kModelJson));
    const SumProductOracle oracle(model);
    inputs_ = create_random_batch(model, {5, 3000, 0, 70'000, 3000, 4, 1}, 1);
    inputs_[4].symbols[2500] = inputs_[5].symbols[0] = 2;
    std::string fasta;
    for (const TestSequence& input : inputs_) {
      expected_results_.push_back(oracle.compute_posteriors(input));
      fasta += ">\n";
      for (const Symbol symbol : input.symbols) fasta += model.alphabet[symbol];
      fasta += '\n';
    }
    directory_.write_file("in.fa", fasta);
  }

  /// Runs `arguments` with each memory limit, and passes its table to `check_table`.
  template <class Check>
  void check_output(const std::string& arguments, Check check_table) const {
    for (const std::string options : {" --memory 1M --threads 3", " --threads 1"}) {
      SCOPED_TRACE(options);
      check_table(parse_table(capture_output("vitgen " + arguments + " p.json in.fa" + options)));
    }
  }

  [[nodiscard]] std::span<const double> get_expected_row(const std::string& name,
                                                         std::size_t step) const {
    return std::span(expected_results_.at(std::stoul(name)).probabilities).subspan(3 * step, 3);
  }

  void expect_log_likelihood_near(std::size_t index, const std::string& cell) const {
    const ExpectedPosteriors& expected = expected_results_[index];
    if (expected.died_at) {
      EXPECT_EQ(cell, "-inf");
    } else {
      EXPECT_NEAR(std::stod(cell), expected.log_prob, expected.get_log_likelihood_tolerance());
    }
  }

  static constexpr std::size_t kPossibleStepCount = 73'006;
  std::vector<TestSequence> inputs_;
  std::vector<ExpectedPosteriors> expected_results_;
};

TEST_F(Posterior, LikelihoodMatchesTheOracle) {
  check_output("likelihood", [&](const std::vector<Row>& table) {
    ASSERT_EQ(table.size(), 1 + inputs_.size());
    EXPECT_EQ(table[0], (Row{"name", "length", "log_likelihood"}));
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      EXPECT_EQ(table[i + 1].at(1), std::to_string(inputs_[i].symbols.size()));
      expect_log_likelihood_near(i, table[i + 1].at(2));
    }
  });
  EXPECT_NE(
      run_shell("vitgen likelihood p.json in.fa --memory 1M").standard_error.find("position 2501"),
      std::string::npos);
}

TEST_F(Posterior, TableMatchesTheOracle) {
  check_output("decode --report posteriors", [&](const std::vector<Row>& table) {
    ASSERT_EQ(table.size(), 1 + kPossibleStepCount);
    EXPECT_EQ(table[0], (Row{"name", "position", "a", "c", "b"}));
    for (std::size_t i = 1, step = 0; i < table.size(); ++i) {
      const Row& row = table[i];
      step = row[0] == table[i - 1][0] ? step + 1 : 0;
      ASSERT_EQ(row.at(1), std::to_string(step));
      for (State state = 0; state < 3; ++state)
        ASSERT_NEAR(std::stod(row.at(2 + state)), get_expected_row(row[0], step)[state], 1e-9);
    }
  });
}

TEST_F(Posterior, ArrayHasARowForEveryStepOfEverySequence) {
  std::vector<double> expected;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const std::size_t end = expected.size() + (3 * inputs_[i].symbols.size());
    expected.append_range(expected_results_[i].probabilities);
    expected.resize(end);
  }
  for (const std::string memory : {"1M", "512M"}) {
    const std::string file =
        capture_output("vitgen decode p.json in.fa --report posteriors -o p.NPY --memory " +
                       memory + " && cat p.NPY");
    using namespace std::string_view_literals;
    EXPECT_TRUE(file.starts_with(
        "\x93NUMPY\1\0\x76\0{'descr': '<f8', 'fortran_order': False, 'shape': (76010, 3), } "sv));
    ASSERT_EQ(file.size(), 128 + (expected.size() * sizeof(double)));
    std::vector<double> actual(expected.size());
    std::memcpy(actual.data(), &file[128], file.size() - 128);
    for (std::size_t i = 0; i < expected.size(); ++i)
      ASSERT_NEAR(actual[i], expected[i], kPosteriorTolerance) << i;
  }
}

TEST_F(Posterior, PathHasTheMostProbableStateOfEachStep) {
  const std::array<std::string, 3> state_names{"a", "c", "b"};
  check_output("decode --algorithm posterior --report path", [&](const std::vector<Row>& table) {
    ASSERT_EQ(table.size(), 1 + inputs_.size());
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      std::string expected;
      for (std::size_t step = 0; 3 * step < expected_results_[i].probabilities.size(); ++step) {
        const auto row = get_expected_row(std::to_string(i), step);
        expected +=
            (step == 0 ? "" : " ") + state_names.at(std::ranges::max_element(row) - row.begin());
      }
      EXPECT_TRUE(table[i + 1].at(1) == (expected.empty() ? "." : expected)) << i;
      expect_log_likelihood_near(i, table[i + 1].at(2));
    }
  });
}

TEST_F(Posterior, BedSumsTheStatesOfEachLabel) {
  const std::string command = "vitgen decode p.json - --algorithm posterior --report ";
  EXPECT_EQ(parse_table(capture_output(command + "scores", ">s\nT")).at(1),
            (Row{"s", "1", "-0.693147180559945", "c"}));
  EXPECT_EQ(capture_output(command + "bed", ">s\nT"), "s\t0\t1\tx\n");
  check_output("decode --algorithm posterior --report bed", [&](const std::vector<Row>& table) {
    std::size_t step_count = 0;
    for (const Row& row : table) {
      for (std::size_t step = std::stoul(row[1]); step < std::stoul(row[2]); ++step, ++step_count)
        ASSERT_EQ(row.at(3), get_expected_row(row[0], step)[1] > 0.5 ? "y" : "x");
    }
    EXPECT_EQ(step_count, kPossibleStepCount);
  });
}

TEST_F(Posterior, TiesGoToTheLowestIndex) {
  EXPECT_EQ(parse_table(
                capture_output("vitgen decode m.json - --algorithm posterior --report path", "TCT"))
                .at(1)
                .at(1),
            "in_a c in_a");
}

TEST_F(Posterior, BedgraphMergesStepsWithEqualRoundedValues) {
  check_output("decode --report bedgraph --label x --digits 2", [&](const std::vector<Row>& table) {
    std::size_t step_count = 0;
    for (std::size_t i = 0; i < table.size(); ++i) {
      const Row& row = table[i];
      ASSERT_FALSE(i > 0 && row[0] == table[i - 1][0] && row.at(3) == table[i - 1][3]);
      for (std::size_t step = std::stoul(row[1]); step < std::stoul(row[2]); ++step, ++step_count)
        ASSERT_NEAR(std::stod(row.at(3)), 1 - get_expected_row(row[0], step)[1], 0.005 + 1e-9);
    }
    EXPECT_EQ(step_count, kPossibleStepCount);
  });
}

TEST_F(Posterior, LongBernoulliRecordKeepsMissingFeaturesAndRejectsOtherValues) {
  directory_.write_file("b.json", R"({"start": [0.5, 0.5], "transitions": [[0.5, 0.5], [0.5, 0.5]],
    "features": ["x", "y"],
    "emission_distribution": {"type": "bernoulli", "probabilities": [[0.2, 0.5], [0.8, 0.5]]}})");
  std::string table = "x,y\n";
  for (int i = 0; i < 5000; ++i) table += "0,1\n1,0\n";
  const std::string command = "vitgen decode b.json - --report posteriors --memory 1M";
  EXPECT_EQ(capture_output(command + " | tail -n 2 | cut -f 2-", table),
            "9998\t0.8\t0.2\n9999\t0.2\t0.8\n");
  EXPECT_EQ(capture_output(command + " | tail -n 2 | cut -f 2-", table + "NA,1\n"),
            "9999\t0.2\t0.8\n10000\t0.5\t0.5\n");
  const ProcessResult outcome = run_shell(command, table + "0.5,1\n");
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_NE(outcome.standard_error.find("0.5"), std::string::npos) << outcome.standard_error;
}

TEST_F(Posterior, RejectsInvalidUsage) {
  const std::string command = "vitgen decode p.json in.fa ";
  expect_failure(command + "--algorithm posterior --report costs", 2,
                 "requires --algorithm viterbi");
  expect_failure(command + "--report posteriors --digits 16", 2, "range 1 to 15");
  expect_failure("ln -s /dev/zero p.npy; " + command + "--report posteriors -o p.npy", 1,
                 "requires a regular file");
}

}  // namespace
}  // namespace vitgen::test
