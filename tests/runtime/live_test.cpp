#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "generator/backends/cpu/live_dominance.hpp"
#include "generator/backends/cpu/live_planner.hpp"
#include "generator/engines/engine.hpp"
#include "generator/model/validation.hpp"
#include "tests/runtime/cached_plans.hpp"
#include "tests/support/random.hpp"
#include "tests/support/random_input.hpp"
#include "tests/support/random_model.hpp"
#include "tests/support/tolerance.hpp"
#include "vitgen/runner.hpp"

namespace vitgen::test {
namespace {

Decoder create_live_decoder(const Model& model, Engine engine = Engine::generic,
                            std::optional<Isa> isa = {}) {
  return make_decoder(model,
                      {.engine = engine, .kernel = KernelKind::live, .runtime = {.isa = isa}});
}

/// Returns a model in which about three states emit each symbol. Every probability is a power of
/// two, so cost sums are exact and ties are common.
Model create_tagger_model(std::uint32_t state_count, std::uint32_t symbol_count, std::uint64_t seed,
                          double density = 1) {
  Random random(seed);
  const auto sample_weight = [&] {
    return std::ldexp(1, -static_cast<int>(random.sample_index(4)));
  };
  Model model;
  model.alphabet = create_numbered_names(symbol_count);
  for (State from = 0; from < state_count; ++from) {
    model.start.push_back(sample_weight());
    model.end.push_back(sample_weight());
    for (State to = 0; to < state_count; ++to) {
      if (random.sample_bernoulli(density)) model.edges.push_back({from, to, sample_weight()});
    }
    for (Symbol symbol = 0; symbol < symbol_count; ++symbol) {
      if (symbol == 0 || symbol % state_count == from ||
          random.sample_bernoulli(2.0 / state_count)) {
        model.emissions.push_back(
            {from, symbol, sample_weight() * sample_weight() * sample_weight()});
      }
    }
  }
  return validate_model(model);
}

std::vector<std::size_t> create_mixed_lengths(std::size_t sequence_count) {
  std::vector<std::size_t> lengths{150, 130};
  while (lengths.size() < sequence_count) lengths.push_back(1 + lengths.size() * 7 % 13);
  return lengths;
}

void expect_paths_match_oracle(const Model& model, const Decoder& decoder,
                               std::size_t sequence_count) {
  const Oracle oracle(model);
  const auto batch = create_random_batch(model, create_mixed_lengths(sequence_count), 1,
                                         InputDistribution::uniform);
  const std::vector<Decoding> results = decoder.decode(batch);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const ExpectedResult expected = oracle.decode_sequence(batch[i]);
    EXPECT_DOUBLE_EQ(results[i].log_prob, expected.log_prob) << "sequence " << i;
    EXPECT_EQ(results[i].path, expected.path) << "sequence " << i;
  }
}

TEST(Live, IsWithinErrorBoundOnEveryShape) {
  for (ModelParameters parameters : create_parameter_sets({3, 17, 70}, 7)) {
    parameters.symbol_count = std::max(parameters.symbol_count, 2U);
    parameters.column_count = 0;
    SCOPED_TRACE(testing::PrintToString(parameters));
    const Model model = create_random_model(parameters);
    const Oracle oracle(model);
    const Decoder decoder = create_live_decoder(model);
    const auto batch =
        create_random_batch(model, {0, 1, 2, 40, 9}, parameters.seed, InputDistribution::ambiguous);
    const std::vector<Decoding> results = decoder.decode(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      EXPECT_TRUE(is_within_error_bound(oracle, batch[i], results[i]));
      EXPECT_TRUE(are_costs_close(oracle.score_sequence(batch[i]), decoder.costs(batch[i])));
    }
  }
}

TEST(Live, TieBreakingMatchesFullRecurrenceAtEveryWidth) {
  for (const Isa isa : get_supported_isas()) {
    for (const std::uint32_t state_count : {1, 8, 9, 24, 25, 33, 48, 49, 64, 65}) {
      SCOPED_TRACE(testing::Message() << get_name(isa) << ", " << state_count << " states");
      const Model model = create_tagger_model(state_count, state_count % 2 == 0 ? 100 : 300,
                                              state_count, state_count % 3 == 0 ? 0.7 : 1);
      expect_paths_match_oracle(model, create_live_decoder(model, Engine::generic, isa), 35);
    }
  }
}

TEST(Live, SpecialisedKernelMatchesOracle) {
  for (const std::uint32_t state_count : {17, 70}) {
    const Model model = create_tagger_model(state_count, 300, 5);
    expect_paths_match_oracle(model, create_live_decoder(model, Engine::generated), 40);
    expect_cached_plans_match(model, {.engine = Engine::generated, .kernel = KernelKind::live},
                              create_random_batch(model, {20, 7}, 1));
  }
}

TEST(Live, UsesBoundsIfDominanceTableIsTooLarge) {
  const Model model = create_tagger_model(420, 500, 3);
  const WeightedModel costs = create_weighted_model(model, true);
  ASSERT_TRUE(DominanceFinder(costs).compute_table().has_shared_row);
  const Oracle oracle(model);
  const TestSequence input = create_random_input(model, 30, 1, InputDistribution::uniform);
  EXPECT_EQ(create_live_decoder(model).decode(input).path, oracle.decode_sequence(input).path);
}

TEST(Live, InitialRowsAndForcedFinalStatesMatchReference) {
  constexpr std::size_t kLength = 6;
  for (const std::uint32_t state_count : {11, 70}) {
    const Model model = create_tagger_model(state_count, 40, 9, 0.8);
    const std::vector<std::uint8_t> observations{3, 0, 17, 39, 0, 0};
    std::vector<double> initial_row(state_count);
    for (State state = 0; state < state_count; ++state)
      initial_row[state] = state % 5 == 0 ? INFINITY : state % 4;

    const auto compute_outputs = [&](const Decoder& decoder) {
      std::vector<double> rows((kLength + 4) * state_count);
      std::vector<State> paths(3 * kLength);
      std::vector<Task> tasks(
          4, {.observations = reinterpret_cast<const std::byte*>(observations.data()),
              .length = kLength,
              .initial_row = initial_row.data()});
      for (std::size_t i = 0; i < tasks.size(); ++i) tasks[i].final_row = &rows[i * state_count];
      for (std::size_t i = 0; i < 3; ++i) tasks[i].path = &paths[i * kLength];
      tasks[0].final_state = 7;
      tasks[1].initial_row = nullptr;
      tasks[2].length = 1;
      tasks[3].step_rows = &rows[4 * state_count];
      decoder.get_runner().run_tasks(std::span(tasks).first(3), Precision::float64);
      decoder.get_runner().run_tasks(std::span(tasks).last(1), Precision::float64);
      paths.insert(paths.end(), {tasks[0].initial_state, tasks[2].initial_state});
      for (const Task& task : tasks) {
        rows.push_back(task.cost);
        paths.push_back(task.final_state);
      }
      return std::pair(rows, paths);
    };
    EXPECT_EQ(compute_outputs(create_live_decoder(model)),
              compute_outputs(make_decoder(model, {.engine = Engine::reference})));
  }
}

TEST(Live, PathExceedsWorstCaseTracebackCapacity) {
  // Every state emits symbol 0, so a run of that symbol overflows the traceback buffer and must be
  // decoded in segments. Uniformly random input of the same length may fit.
  const Model model = create_tagger_model(70, 300, 2);
  const Oracle oracle(model);
  const Decoder decoder = make_decoder(
      model,
      {.engine = Engine::generic, .kernel = KernelKind::live, .runtime = {.memory = 1 << 20}});
  for (const std::size_t length : {30, 31, 200, 9000}) {
    TestSequence input = create_random_input(model, length, length, InputDistribution::uniform);
    EXPECT_EQ(decoder.decode(input).path, oracle.decode_sequence(input).path) << length;
    std::fill_n(input.symbols.begin() + 5, length / 2, 0);
    EXPECT_EQ(decoder.decode(input).path, oracle.decode_sequence(input).path) << length;
  }
  const Model sparse_model = create_tagger_model(70, 300, 2, 0.2);
  TestSequence impossible_input =
      create_random_input(sparse_model, 2000, 1, InputDistribution::uniform);
  std::fill_n(impossible_input.symbols.begin(), 1000, 0);
  const Decoding decoding =
      make_decoder(sparse_model, {.kernel = KernelKind::live, .runtime = {.memory = 1 << 20}})
          .decode(impossible_input);
  ASSERT_TRUE(decoding.died_at);
  EXPECT_TRUE(is_within_error_bound(Oracle(sparse_model), impossible_input, decoding));
}

TEST(Live, IsSelectedOnlyIfEstimatedFaster) {
  for (const Isa isa : {Isa::avx2, Isa::avx512}) {
    EXPECT_TRUE(should_use_live_kernel(
        create_weighted_model(create_tagger_model(200, 2000, 1), false), isa, {}));
    EXPECT_FALSE(should_use_live_kernel(
        create_weighted_model(create_tagger_model(4, 2000, 1), false), isa, {}));
    EXPECT_FALSE(should_use_live_kernel(
        create_weighted_model(create_random_model({.state_count = 48, .symbol_count = 20}), false),
        isa, {}));
  }
}

TEST(Live, IsNotSelectedIfStepCostCanBeNegative) {
  Model model = create_tagger_model(200, 2000, 1);
  model.emissions.front().probability = 1e9;
  EXPECT_FALSE(should_use_live_kernel(create_weighted_model(model, false), Isa::avx2, {}));
}

TEST(Live, RejectsPerStepScores) {
  EXPECT_THROW(create_live_decoder(create_random_model({.symbol_count = 0})), Error);
}

}  // namespace
}  // namespace vitgen::test
