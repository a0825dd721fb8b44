#include "tests/package/consumer.hpp"

#include <gtest/gtest.h>

#include <sstream>

#include "generator/formats/model_writer.hpp"
#include "tests/emissions/random_distribution.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/random_input.hpp"
#include "tests/support/random_model.hpp"
#include "tests/support/tolerance.hpp"

namespace vitgen::test {
namespace {

std::string format_batch(const std::vector<TestSequence>& batch) {
  std::ostringstream text;
  text.precision(17);
  for (const TestSequence& input : batch) {
    for (const Symbol symbol : input.symbols) text << symbol << ' ';
    for (const double score : input.scores) text << score << ' ';
    text << '\n';
  }
  return text.str();
}

void expect_line_matches_oracle(const Oracle& oracle, const TestSequence& input,
                                const std::string& line) {
  std::istringstream tokens(line);
  std::string score;
  std::string log_prob;
  long long first_impossible_step = 0;
  Decoding decoding;
  ASSERT_TRUE(tokens >> score >> log_prob >> decoding.last_state >> first_impossible_step) << line;
  decoding.log_prob = std::stod(log_prob);
  if (first_impossible_step >= 0) decoding.died_at = first_impossible_step;
  for (State state = 0; tokens >> state;) decoding.path.push_back(state);
  EXPECT_TRUE(is_within_error_bound(oracle, input, decoding));
  const ExpectedResult expected = oracle.score_sequence(input);
  EXPECT_TRUE(is_score_close(std::stod(score), expected.log_prob, expected.magnitude));
}

std::vector<TestSequence> create_inputs(const Model& model,
                                        const std::vector<std::size_t>& lengths) {
  if (!model.reads_features())
    return create_random_batch(model, lengths, 1, InputDistribution::ambiguous);
  std::vector<TestSequence> batch;
  batch.reserve(std::size(lengths));
  for (const std::size_t length : lengths) {
    batch.push_back({.scores = sample_features(model, length, batch.size(), 0.05),
                     .column_count = model.distribution.feature_count});
  }
  return batch;
}

/// The oracle reads the log-densities of features as per-step scores.
TestSequence convert_to_oracle_input(const Model& model, const TestSequence& input) {
  if (!model.reads_features()) return input;
  return {.scores = compute_expected_log_densities(model, input.scores),
          .column_count = model.states.size()};
}

}  // namespace

ConsumerProject::ConsumerProject(const std::map<std::string, Model>& models)
    : Project("tests/package/consumer") {
  for (const auto& [name, model] : models) set_model(name, model);
}

void ConsumerProject::set_model(const std::string& name, const Model& model) {
  std::string json;
  write_json(model, [&json](std::string_view text) { json += text; });
  get_directory().write_file(name + ".json", json);
  models_[name] = model;
}

void ConsumerProject::expect_results_match_oracle(const std::string& isa,
                                                  const ArgumentList& emulator) const {
  std::vector<std::size_t> lengths(40, 50);
  lengths.insert(lengths.end(), {0, 1, 2, 700});
  for (const auto& [name, model] : models_) {
    SCOPED_TRACE(name + " on " + isa);
    ArgumentList command = emulator;
    command.insert(command.end(), {get_build_path("consumer"), name, "decode"});
    if (!isa.empty()) command.push_back(isa);
    const std::vector<TestSequence> batch = create_inputs(model, lengths);
    const auto lines = parse_table(capture_output(command, format_batch(batch)));
    ASSERT_EQ(lines.size(), 2 * batch.size());
    const Oracle oracle(model.reads_features() ? convert_to_score_model(model) : model);
    for (std::size_t line_index = 0; line_index < lines.size(); ++line_index) {
      expect_line_matches_oracle(oracle,
                                 convert_to_oracle_input(model, batch[line_index % batch.size()]),
                                 lines[line_index].at(0));
    }
  }
}

std::map<std::string, Model> make_assorted_models() {
  using namespace std::string_literals;
  Model odd = create_random_model(
      {.state_count = 7, .symbol_count = 3, .has_zeros = true, .has_end_weights = true});
  odd.states = {"a\"b\\", "*/", "class", "名词", "?\?/", "\")template\"", "%s{}\\u0041"};
  odd.labels = odd.states;
  return {
      {"tiny", create_random_model({.state_count = 2, .symbol_count = 6})},
      {"odd", odd},
      {"chain",
       create_random_model({.shape = GraphShape::chain, .state_count = 70, .symbol_count = 20})},
      {"words",
       create_random_model(
           {.state_count = 12, .symbol_count = 300, .has_zeros = true, .has_tiny_values = true})},
      {"scores",
       create_random_model(
           {.shape = GraphShape::banded, .state_count = 40, .symbol_count = 0, .column_count = 9})},
      {"mixture",
       create_distribution_model({DistributionType::gaussian_mixture, CovarianceType::full, 3},
                                 {.state_count = 3, .has_zeros = true})},
      {"sparse",
       create_random_model({.shape = GraphShape::sparse, .state_count = 400, .is_shuffled = true})},
  };
}

}  // namespace vitgen::test
