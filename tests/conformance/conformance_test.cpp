// Compares results on published models and inputs with the results of other programs.
#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "generator/bench/loaded_input.hpp"
#include "generator/engines/baseline/graphblas/graphblas.hpp"
#include "generator/engines/engine.hpp"
#include "generator/formats/model_reader.hpp"
#include "tests/support/files.hpp"
#include "tests/support/tolerance.hpp"

namespace vitgen::test {
namespace {

struct EngineConfiguration {
  std::string name;
  EngineOptions options;
};

void PrintTo(const EngineConfiguration& configuration, std::ostream* stream) {
  *stream << configuration.name;
}

std::vector<EngineConfiguration> list_engine_configurations() {
  std::vector<EngineConfiguration> configurations{
      {"auto", {}},
      {"reference", {.engine = Engine::reference}},
      {"generated", {.engine = Engine::generated}},
      {"generated_level_1", {.engine = Engine::generated, .level = 1}},
      {"generic_f64", {.engine = Engine::generic, .use_float64 = true}},
      {"generic_lanes", {.engine = Engine::generic, .kernel = KernelKind::lanes}},
      {"generic_rows", {.engine = Engine::generic, .kernel = KernelKind::rows}}};
  for (const Isa isa : get_supported_isas()) {
    configurations.push_back({"generic_" + std::string(get_name(isa)),
                              {.engine = Engine::generic, .runtime = {.isa = isa}}});
  }
  if (is_built_with_graphblas()) {
    configurations.push_back({"graphblas", {.engine = Engine::graphblas}});
    configurations.push_back({"graphblas_initial", {.engine = Engine::graphblas, .level = 0}});
  }
  return configurations;
}

testing::AssertionResult matches_expected_score(double actual, const std::string& text) {
  const double expected = std::stod(text);
  return is_score_close(actual, expected, std::abs(expected));
}

class Conformance : public testing::TestWithParam<EngineConfiguration> {
 protected:
  void SetUp() override { VITGEN_REQUIRE_DATA(); }

  static Decoder create_test_decoder(const Model& model) {
    EngineOptions options = GetParam().options;
    if (model.reads_scores())
      options.level = 0;  // Level 1 precomputes per symbol, and there are none.
    return make_decoder(model, options);
  }
};

TEST_P(Conformance, MatchesPaperExamples) {
  const auto rows = parse_table(read_file(get_data_path("paper/examples/expected.tsv")));
  ASSERT_EQ(rows.size(), 4);
  for (const auto& row : rows) {
    std::filesystem::path path = get_data_path("paper/examples") / row[0];
    const Model model = read_model(path);
    const bench::LoadedInput input(path.replace_extension(".ess"), model);
    const std::vector<double> costs = create_test_decoder(model).costs(input.get_batch().front());
    ASSERT_EQ(costs.size(), row.size() - 1) << row[0];
    for (std::size_t j = 0; j < costs.size(); ++j)
      EXPECT_TRUE(matches_expected_score(costs[j], row[j + 1])) << row[0];
  }
}

TEST_P(Conformance, MatchesPaperWorkload) {
  // Columns: model, sequences, index, log_prob, bits_in_last_state.
  const auto rows = parse_table(read_file(get_data_path("paper/expected.tsv")));
  std::map<std::string, std::map<std::string, std::vector<std::vector<std::string>>>> runs;
  for (const auto& row : std::span(rows).subspan(1)) runs[row[0]][row[1]].push_back(row);
  ASSERT_EQ(runs.size(), 24);

  for (const auto& [model_name, inputs] : runs) {
    const Model model = read_model(get_data_path("paper/models") / model_name);
    const Decoder decoder = create_test_decoder(model);
    for (const auto& [input_name, expected] : inputs) {
      SCOPED_TRACE(model_name + " on " + input_name);
      const bench::LoadedInput input(get_data_path("paper/sequences") / input_name, model);
      ASSERT_EQ(input.get_batch().size(), expected.size());
      std::vector<Result> results(expected.size());
      std::vector<double> costs(expected.size() * model.states.size());
      decoder.run(input.get_batch(), {.results = results, .costs = costs});
      for (const auto& row : expected) {
        const std::size_t index = std::stoul(row[2]);
        EXPECT_TRUE(matches_expected_score(results.at(index).log_prob, row[3]));
        EXPECT_TRUE(
            matches_expected_score(costs.at((index + 1) * model.states.size() - 1), row[4]));
      }
    }
  }
}

TEST_P(Conformance, MatchesOracleOnRoundedPaperModels) {
  for (const char* name : {"100.chmm", "700.chmm"}) {
    const Oracle oracle(read_model(get_data_path("paper/rounded") / name));
    const bench::LoadedInput input(get_data_path("paper/sequences/covid-19.fasta"),
                                   oracle.get_model());
    const std::vector<Decoding> decodings =
        create_test_decoder(oracle.get_model()).decode(input.get_batch());
    ASSERT_EQ(decodings.size(), 16);
    for (std::size_t i = 0; i < decodings.size(); ++i) {
      EXPECT_TRUE(is_within_error_bound(oracle, input.get_batch()[i], decodings[i])) << name;
    }
  }
}

void check_real_model(const Oracle& oracle, const Decoder& decoder, const std::string& input_name) {
  std::filesystem::path path = get_data_path("real") / input_name;
  const bench::LoadedInput input(path, oracle.get_model());
  const auto expected = parse_table(read_file(path.replace_extension(".expected")));
  ASSERT_EQ(input.get_batch().size(), expected.size());
  const std::vector<double> scores = decoder.score(input.get_batch());
  const std::vector<Decoding> decodings = decoder.decode(input.get_batch());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    ASSERT_TRUE(matches_expected_score(scores[i], expected[i][0])) << "sequence " << i;
    ASSERT_TRUE(matches_expected_score(decodings[i].log_prob, expected[i][0])) << "sequence " << i;
    const double best_log_prob = std::stod(expected[i][0]);
    const ExpectedResult expected_result{Decoding{{.log_prob = best_log_prob}},
                                         std::abs(best_log_prob),
                                         std::vector<double>(oracle.get_model().states.size())};
    if (std::isinf(best_log_prob)) continue;
    ASSERT_TRUE(is_path_close(oracle, input.get_batch()[i], expected_result, decodings[i].path))
        << "sequence " << i;
  }
}

TEST_P(Conformance, MatchesExpectedResultsOnRealModels) {
  const std::map<std::string, std::string> inputs{{"casino.json", "casino.txt"},
                                                  {"chromhmm12.json", "chromhmm12.txt"},
                                                  {"cpg8.json", "cpg8.txt"},
                                                  {"gcskew4.json", "gcskew4.txt"},
                                                  {"jieba_bmes4.json.gz", "jieba_bmes4.txt"},
                                                  {"jieba_pos256.json.gz", "jieba_pos256.txt"},
                                                  {"pos_upos17.json.gz", "pos_upos17.txt"},
                                                  {"pos_xpos49.json.gz", "pos_xpos49.txt"},
                                                  {"pyin.json.gz", "pyin.npy"}};
  for (const auto& [model_name, input_name] : inputs) {
    SCOPED_TRACE(model_name);
    const Oracle oracle(read_model(get_data_path("real") / model_name));
    check_real_model(oracle, create_test_decoder(oracle.get_model()), input_name);
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, Conformance, testing::ValuesIn(list_engine_configurations()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace vitgen::test
