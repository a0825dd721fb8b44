#include "generator/reports/explain_model.hpp"
#include "generator/reports/pass_dump.hpp"

#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/support/random_model.hpp"
#include "tests/support/subprocess.hpp"

namespace vitgen::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string explain_random_model(const ModelParameters& parameters, EngineOptions options = {}) {
  options.runtime.isa = Isa::avx512;
  return explain_model(create_random_model(parameters), options);
}

TEST(Explain, ReportsSelectedKernelForEachStructure) {
  EXPECT_THAT(explain_random_model({.state_count = 8}),
              AllOf(HasSubstr("8 states and 64 edges"), HasSubstr("8 of 8 states in dense blocks"),
                    HasSubstr("fixed point"), HasSubstr("take lanes")));
  EXPECT_THAT(
      explain_random_model(
          {.shape = GraphShape::hub, .state_count = 900, .symbol_count = 20, .is_shuffled = true}),
      AllOf(HasSubstr("states reordered"), HasSubstr("All input takes rows")));
  EXPECT_THAT(explain_random_model(
                  {.shape = GraphShape::vocabulary, .state_count = 200, .symbol_count = 5000}),
              AllOf(ContainsRegex("live .* chosen"), Not(ContainsRegex("rows [^\n]* chosen"))));
  EXPECT_THAT(explain_random_model({.symbol_count = 0}), HasSubstr("float64, as the scores"));
  EXPECT_THAT(explain_random_model({}, {.level = 2}), ContainsRegex("lanes +2 .* chosen"));
}

TEST(Explain, EscapesStateNamesInDotOutput) {
  Model model = create_random_model({.state_count = 3});
  model.states = {R"(a"]; b\N)", "&lt;\n", "名词"};
  EXPECT_THAT(
      format_model_as_dot(model),
      AllOf(HasSubstr(R"(s0 [label="a\"]; b\\N"];)"), HasSubstr(R"(s1 [label="&amp;lt; "];)"),
            HasSubstr("s2 [label=\"名词\"];"), HasSubstr("s2 -> s0")));
}

TEST(Explain, TruncatesDotOutputForLargeModel) {
  EXPECT_THAT(format_model_as_dot(create_random_model({.state_count = 100})),
              AllOf(HasSubstr("the first 24 of 100 states"), Not(HasSubstr("s24"))));
}

TEST(Explain, DumpsGraphAfterEachPass) {
  Model model = create_random_model({.shape = GraphShape::left_to_right, .state_count = 6});
  model.states = {"a", "b", "c", "d", "e", "f"};
  model.start = {0, 0, 0, 0, 0, 1};
  EXPECT_THAT(
      dump_passes(model, {}),
      AllOf(HasSubstr("rows, after create_transition_graph: 6 states"),
            HasSubstr("rows, after remove_unreachable_states: 1 states, 0 auxiliary states, 1 "
                      "edges\n  'f' <- 'f':0\n"),
            HasSubstr("lanes, after factor_rank_one_blocks"), Not(HasSubstr("densify_graph"))));
  EXPECT_THAT(dump_passes(model, {.level = 2}), HasSubstr("lanes, after densify_graph"));
}

TEST(Explain, CommandAcceptsModelsAndProfiles) {
  const auto run_explain = [](const char* file, const char* option) {
    return run_command({get_program_path(), "explain", get_source_path(file), option})
        .standard_output;
  };
  EXPECT_THAT(run_explain("examples/casino/casino.json", "--quiet"),
              HasSubstr("2 states and 4 edges"));
  EXPECT_THAT(run_explain("examples/casino/casino.json", "--dump-passes"), HasSubstr("'fair' <- "));
  EXPECT_THAT(run_explain("examples/casino/casino.json", "--dot"), HasSubstr("digraph model"));
  EXPECT_THAT(run_explain("examples/profile/knuckle.hmm", "--quiet"), HasSubstr("nodes"));
  EXPECT_THAT(run_explain("examples/profile/knuckle.hmm", "--dot"), HasSubstr("digraph profile"));
}

}  // namespace
}  // namespace vitgen::test
