#include "tests/support/oracle.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/support/random_input.hpp"
#include "tests/support/random_model.hpp"
#include "tests/support/tolerance.hpp"
#include "vitgen/alphabet.hpp"

namespace vitgen::test {
namespace {

double compute_emission_probability(const Model& model, const TestSequence& input, std::size_t step,
                                    State state) {
  if (model.reads_scores()) {
    return std::exp(input.scores[step * input.column_count + model.score_column[state]]);
  }
  const std::vector<Symbol> members = Alphabet(model.alphabet).get_members(input.symbols[step]);
  double sum = 0;
  for (const Model::Emission& entry : model.emissions) {
    if (entry.state == state && std::ranges::binary_search(members, entry.symbol)) {
      sum += entry.probability;
    }
  }
  return sum;
}

/// Enumerates every path of a sequence, with its probability computed as a product. The range of
/// long double prevents underflow.
struct PathEnumeration {
  struct Path {
    std::vector<State> states;
    long double probability;
  };
  std::vector<Path> paths;
  std::optional<std::uint64_t> first_impossible_step;

  PathEnumeration(const Model& model, const TestSequence& input) {
    for (State j = 0; j < model.start.size(); ++j) paths.push_back({{j}, model.start[j]});
    for (std::size_t step = 0; step < Sequence(input).length && !first_impossible_step; ++step) {
      if (step > 0) extend_paths(model);
      for (State j = 0; j < model.start.size(); ++j)
        scale_paths_ending_in(j, compute_emission_probability(model, input, step, j));
      std::erase_if(paths, [](const Path& path) { return path.probability == 0; });
      if (paths.empty()) first_impossible_step = step;
    }
  }

  void extend_paths(const Model& model) {
    std::vector<Path> extended_paths;
    for (const Path& path : paths) {
      for (const Model::Edge& edge : model.edges) {
        if (edge.from != path.states.back()) continue;
        extended_paths.push_back({path.states, path.probability * edge.probability});
        extended_paths.back().states.push_back(edge.to);
      }
    }
    paths = extended_paths;
  }

  void scale_paths_ending_in(State last_state, double factor) {
    for (Path& path : paths) path.probability *= path.states.back() == last_state ? factor : 1;
  }

  [[nodiscard]] long double get_max_probability(State last_state = kNoState) const {
    long double result = 0;
    for (const Path& path : paths) {
      if (last_state == kNoState || path.states.back() == last_state)
        result = std::max(result, path.probability);
    }
    return result;
  }
};

void expect_near(double actual, long double expected) {
  if (std::isinf(expected)) {
    EXPECT_EQ(actual, expected);
  } else {
    EXPECT_NEAR(actual, static_cast<double>(expected), 1e-9);
  }
}

void check_against_enumeration(const Oracle& oracle, const TestSequence& input) {
  const Model& model = oracle.get_model();
  PathEnumeration enumeration(model, input);
  const ExpectedResult oracle_result = oracle.decode_sequence(input);
  for (State j = 0; j < model.states.size(); ++j) {
    expect_near(oracle_result.costs[j], -std::log2(enumeration.get_max_probability(j)));
    enumeration.scale_paths_ending_in(j, model.end[j]);
  }
  expect_near(oracle_result.log_prob, std::log(enumeration.get_max_probability()));
  if (enumeration.get_max_probability() == 0) {
    EXPECT_EQ(oracle_result.died_at,
              enumeration.first_impossible_step.value_or(Sequence(input).length));
    EXPECT_TRUE(oracle_result.path.empty());
    return;
  }
  const PathScore rescored = oracle.score_path(input, oracle_result.path);
  expect_near(rescored.log_prob, oracle_result.log_prob);
  expect_near(rescored.magnitude, oracle_result.magnitude);
}

TEST(Oracle, MatchesExhaustivePathEnumeration) {
  for (const ModelParameters& parameters : create_parameter_sets({1, 2, 3, 4}, 1)) {
    SCOPED_TRACE(testing::Message() << parameters);
    const Oracle oracle(create_random_model(parameters));
    for (const InputDistribution distribution :
         {InputDistribution::uniform, InputDistribution::ambiguous}) {
      for (const TestSequence& input :
           create_random_batch(oracle.get_model(), {1, 2, 4}, parameters.seed, distribution)) {
        check_against_enumeration(oracle, input);
      }
    }
  }
}

TEST(Oracle, BreaksTiesTowardsTheLowestStateFromTheEnd) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Oracle oracle(
        create_random_model({.shape = GraphShape::ties, .state_count = 3, .seed = seed}));
    const TestSequence input = create_random_input(oracle.get_model(), 5, seed);
    const PathEnumeration enumeration(oracle.get_model(), input);
    const long double max_probability = enumeration.get_max_probability();
    std::vector<std::vector<State>> reversed;
    for (const auto& [states, probability] : enumeration.paths) {
      if (probability == max_probability) reversed.emplace_back(states.rbegin(), states.rend());
    }
    std::vector<State> expected = std::ranges::min(reversed);
    std::ranges::reverse(expected);
    EXPECT_EQ(oracle.decode_sequence(input).path, expected);
  }
}

TEST(Oracle, EmptySequenceHasProbabilityOne) {
  const ExpectedResult oracle_result =
      Oracle(create_random_model({})).decode_sequence(TestSequence{});
  EXPECT_EQ(oracle_result.log_prob, 0);
  EXPECT_EQ(oracle_result.last_state, kNoState);
  EXPECT_FALSE(oracle_result.died_at);
}

TEST(ErrorBound, RejectsEachKindOfIncorrectResult) {
  const Oracle oracle(create_random_model({.shape = GraphShape::self_loop_dominant}));
  const TestSequence input = create_random_input(oracle.get_model(), 50, 1);
  const ExpectedResult expected = oracle.decode_sequence(input);
  const auto is_within_bound_after = [&](auto mutate_result) {
    ExpectedResult oracle_result = expected;
    mutate_result(oracle_result);
    return is_within_error_bound(oracle, input, oracle_result) &&
           are_costs_close(expected, oracle_result.costs);
  };
  EXPECT_TRUE(is_within_bound_after([](ExpectedResult& a) { a.log_prob += 1e-4; }));
  EXPECT_FALSE(is_within_bound_after([](ExpectedResult& a) { a.log_prob += 1e-3; }));
  EXPECT_FALSE(is_within_bound_after([](ExpectedResult& a) { a.log_prob = std::nan(""); }));
  EXPECT_FALSE(is_within_bound_after([](ExpectedResult& a) { a.path[25] ^= 1U; }));
  EXPECT_FALSE(is_within_bound_after([](ExpectedResult& a) { a.path.pop_back(); }));
  EXPECT_FALSE(is_within_bound_after([](ExpectedResult& a) { a.last_state ^= 1U; }));
  EXPECT_FALSE(is_within_bound_after([](ExpectedResult& a) { a.died_at = 3; }));
  EXPECT_FALSE(is_within_bound_after(
      [](ExpectedResult& a) { a.costs[2] = std::numeric_limits<double>::infinity(); }));
}

}  // namespace
}  // namespace vitgen::test
