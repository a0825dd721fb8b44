// Compares every kernel, instruction set, precision and level with the oracle, on all model shapes.
#include <algorithm>
#include <limits>

#include "tests/runtime/cached_plans.hpp"
#include "tests/runtime/oracle_checks.hpp"

namespace vitgen::test {
namespace {

/// Lengths on both sides of a 16-byte load, a renormalization interval and a 64-step kernel call.
const std::vector<std::size_t> kLengths{0, 1, 2, 15, 16, 17, 63, 64, 65, 130};

void expect_all_kernels_match(const Model& model, const OracleCases& cases,
                              std::optional<int> level) {
  for (const Isa isa : get_supported_isas()) {
    for (const KernelKind kind : {KernelKind::lanes, KernelKind::rows}) {
      for (const bool use_float64 : {false, true}) {
        SCOPED_TRACE(testing::Message() << get_name(isa) << " kernel " << static_cast<int>(kind)
                                        << " float64 " << use_float64);
        cases.expect_batch_matches(make_decoder(model, {.engine = Engine::generic,
                                                        .level = level,
                                                        .use_float64 = use_float64,
                                                        .kernel = kind,
                                                        .runtime = {.threads = 1, .isa = isa}}));
        if (testing::Test::HasFailure()) return;
      }
    }
  }
}

void expect_all_kernels_match(const ModelParameters& parameters,
                              const std::vector<std::size_t>& lengths, std::optional<int> level) {
  SCOPED_TRACE(parameters);
  const Model model = create_random_model(parameters);
  if (model.reads_scores() && level.value_or(0) > 0) return;
  expect_all_kernels_match(model, {model, create_mixed_inputs(model, lengths, parameters.seed)},
                           level);
}

TEST(Kernels, SmallModelsAtLevelZero) {
  for (const ModelParameters& parameters :
       create_parameter_sets({1, 2, 3, 4, 8, 9, 16, 17, 33}, 1)) {
    ASSERT_NO_FATAL_FAILURE(expect_all_kernels_match(parameters, kLengths, 0));
  }
}

TEST(Kernels, LargerModelsAtAutomaticLevel) {
  for (const ModelParameters& parameters : create_parameter_sets({64, 83, 150}, 2)) {
    ASSERT_NO_FATAL_FAILURE(expect_all_kernels_match(parameters, {1, 5, 70}, std::nullopt));
  }
}

TEST(Kernels, LevelOne) {
  for (ModelParameters parameters : create_parameter_sets({2, 7, 40}, 3)) {
    parameters.symbol_count = std::min(parameters.symbol_count, 40U);
    ASSERT_NO_FATAL_FAILURE(expect_all_kernels_match(parameters, {1, 2, 70}, 1));
  }
}

TEST(Kernels, HigherLevels) {
  for (ModelParameters parameters : create_parameter_sets({2, 5, 17}, 4)) {
    parameters.symbol_count = 3;
    ASSERT_NO_FATAL_FAILURE(
        expect_all_kernels_match(parameters, {1, 2, 3, 4, 5, 64, 131}, 2 + parameters.seed % 2));
  }
}

TEST(Kernels, LargeSparseModels) {
  for (const GraphShape shape :
       {GraphShape::banded, GraphShape::chain, GraphShape::hub, GraphShape::sparse}) {
    for (const bool shuffled : {false, true}) {
      ASSERT_NO_FATAL_FAILURE(expect_all_kernels_match(
          {.shape = shape, .state_count = 1100, .is_shuffled = shuffled}, {40}, std::nullopt));
    }
  }
}

TEST(Kernels, WideBandWithMostlyImpossibleScores) {
  constexpr int kStateCount = 300;
  constexpr int kBandRadius = 40;
  Model model = create_random_model(
      {.shape = GraphShape::banded, .state_count = kStateCount, .symbol_count = 0});
  model.edges.clear();
  for (int from = 0; from < kStateCount; ++from) {
    const int first_target = std::max(from - kBandRadius, 0);
    const int last_target = std::min(from + kBandRadius, kStateCount - 1);
    for (int to = first_target; to <= last_target; ++to) {
      model.edges.push_back(
          {static_cast<State>(from), static_cast<State>(to),
           (kBandRadius + 1.0 - std::abs(to - from)) / kBandRadius / (last_target - first_target)});
    }
  }
  std::vector<TestSequence> inputs =
      create_random_batch(model, {1, 30, 70}, 5, InputDistribution::uniform);
  Random random(5);
  for (TestSequence& input : inputs) {
    for (std::size_t i = 0; i < input.scores.size(); ++i) {
      const bool is_always_possible = i % kStateCount / 10 == 17;
      if (!is_always_possible && random.sample_index(50) != 0)
        input.scores[i] = -std::numeric_limits<double>::infinity();
    }
  }
  expect_all_kernels_match(model, {model, inputs}, std::nullopt);
}

TEST(Kernels, BeatTrackerWithDeterministicChains) {
  constexpr State kTempoCount = 20;
  const auto get_first_state = [](State tempo) { return tempo * (tempo + 19) / 2; };
  Model model = create_random_model({.shape = GraphShape::cycle,
                                     .state_count = get_first_state(kTempoCount),
                                     .symbol_count = 0,
                                     .column_count = 2});
  model.edges.clear();
  for (State tempo = 0; tempo < kTempoCount; ++tempo) {
    const State last_state = get_first_state(tempo + 1) - 1;
    for (State state = get_first_state(tempo); state <= last_state; ++state) {
      model.score_column[state] = state < get_first_state(tempo) + 2 ? 1 : 0;
      if (state < last_state) model.edges.push_back({state, state + 1, 1});
    }
    for (State next_tempo = 0; next_tempo < kTempoCount; ++next_tempo)
      model.edges.push_back(
          {last_state, get_first_state(next_tempo), 1 / (3 + std::abs(1.0 * next_tempo - tempo))});
  }
  expect_all_kernels_match(
      model, {model, create_random_batch(model, {1, 40, 150}, 6, InputDistribution::uniform)},
      std::nullopt);
}

TEST(Kernels, PathsSpanningSeveralTracebackBlocks) {
  for (const GraphShape shape :
       {GraphShape::self_loop_dominant, GraphShape::disconnected, GraphShape::left_to_right}) {
    ASSERT_NO_FATAL_FAILURE(expect_all_kernels_match({.shape = shape, .state_count = 16},
                                                     {511, 513, 769, 1900}, std::nullopt));
  }
}

TEST(Kernels, CachedPlansGiveIdenticalResults) {
  for (const ModelParameters& parameters : create_parameter_sets({5, 70}, 9)) {
    SCOPED_TRACE(parameters);
    const Model model = create_random_model(parameters);
    const KernelKind kind = parameters.shape == GraphShape::vocabulary ? KernelKind::live
                            : parameters.seed % 2 == 0                 ? KernelKind::lanes
                                                                       : KernelKind::rows;
    expect_cached_plans_match(model, {.engine = Engine::generic, .kernel = kind},
                              create_mixed_inputs(model, {3, 90}, parameters.seed));
  }
}

TEST(Kernels, ExactTiesSelectLowestState) {
  for (const std::uint32_t state_count : {2U, 5U, 16U, 40U}) {
    const Model model = create_random_model({.shape = GraphShape::ties,
                                             .state_count = state_count,
                                             .symbol_count = 3,
                                             .is_shuffled = true});
    const OracleCases cases(model, create_random_batch(model, {9, 300, 5000}, state_count));
    for (const KernelKind kind : {KernelKind::lanes, KernelKind::rows}) {
      const auto decodings = make_decoder(model, {.engine = Engine::generic, .kernel = kind})
                                 .decode(cases.get_inputs());
      for (std::size_t i = 0; i < decodings.size(); ++i)
        EXPECT_TRUE(decodings[i].path == cases.get_expected_result(i).path) << state_count;
    }
  }
}

TEST(Kernels, TieWithSelfLoopSelectsLowestState) {
  for (std::uint32_t state_count = 3; state_count <= 17; ++state_count) {
    Model model = create_random_model(
        {.shape = GraphShape::ties, .state_count = state_count, .symbol_count = 3});
    for (Model::Edge& edge : model.edges)
      edge.probability = edge.from == edge.to ? 1 : edge.probability / 4;
    const OracleCases cases(
        model, create_random_batch(model, {70, 300, 301}, state_count, InputDistribution::uniform));
    for (const Isa isa : get_supported_isas()) {
      const auto decodings = make_decoder(model, {.engine = Engine::generic,
                                                  .kernel = KernelKind::lanes,
                                                  .runtime = {.isa = isa}})
                                 .decode(cases.get_inputs());
      for (std::size_t i = 0; i < decodings.size(); ++i)
        EXPECT_TRUE(decodings[i].path == cases.get_expected_result(i).path) << state_count;
    }
  }
}

}  // namespace
}  // namespace vitgen::test
