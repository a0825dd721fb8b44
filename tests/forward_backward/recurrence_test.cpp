// Compares the SIMD recurrence with the scalar one, and checks which of them runs.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "generator/engines/planned_kernel_source.hpp"
#include "runtime/forward_backward/forward_backward.hpp"
#include "tests/support/random_input.hpp"
#include "tests/support/random_model.hpp"

namespace vitgen::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// The expected counts of the edges, then of the states at any, the first and the last step.
class Counts final : public PosteriorAccumulator, public PosteriorReducer {
 public:
  explicit Counts(const Graph& graph)
      : values(graph.edge_cost.size() + (3 * graph.state_count)), graph_(graph) {}

  void add_block(const PosteriorBlock& block) override {
    for (std::size_t lane = 0; lane < block.lane_count; ++lane) {
      if (block.scales[lane] == 0) continue;
      if (block.alpha != nullptr) simd_transition_count += block.step_count;
      if (block.alpha != nullptr && block.lane_count > 1)
        lanes_transition_count += block.step_count;
      for (State state = 0; state < graph_.state_count; ++state) {
        if (block.state_positions[state] != kNoState) add_state(block, lane, state);
      }
    }
  }
  void add_edge_counts(std::span<const double> counts) override {
    std::ranges::transform(counts, values, values.begin(), std::plus{});
  }
  [[nodiscard]] std::unique_ptr<PosteriorAccumulator> create_accumulator() const override {
    return std::make_unique<Counts>(graph_);
  }
  void merge_accumulator(const PosteriorAccumulator& accumulator) override {
    const auto& other = dynamic_cast<const Counts&>(accumulator);
    add_edge_counts(other.values);
    simd_transition_count += other.simd_transition_count;
    lanes_transition_count += other.lanes_transition_count;
  }

  std::vector<double> values;
  std::size_t simd_transition_count = 0;
  std::size_t lanes_transition_count = 0;

 private:
  void add_state(const PosteriorBlock& block, std::size_t lane, State state) {
    const std::uint32_t* const positions = block.state_positions.data();
    const std::size_t offset = (positions[state] * block.lane_count) + lane;
    double* const counts = &values[graph_.edge_cost.size() + (3 * state)];
    for (std::size_t step = 0; step < block.step_count; ++step)
      counts[0] += block.gamma[(step * block.gamma_stride) + offset];
    counts[1] += ((block.starting_lanes >> lane) & 1U) * block.gamma[offset];
    counts[2] += ((block.ending_lanes >> lane) & 1U) * block.gamma[offset];
    for (auto edge = graph_.edge_offsets[state];
         block.alpha != nullptr && edge < graph_.edge_offsets[state + 1]; ++edge) {
      const std::uint32_t source = positions[graph_.edge_source[edge]];
      const double factor = std::exp2(-graph_.edge_cost[edge]) * block.scales[lane];
      double sum = 0;
      for (std::size_t step = 0; source != kNoState && step < block.step_count; ++step) {
        sum += factor *
               block.alpha[(step * block.alpha_stride) + (source * block.lane_count) + lane] *
               block.weighted_beta[(step * block.weighted_beta_stride) + offset];
      }
      values[edge] += sum;
    }
  }

  const Graph& graph_;
};

struct CountedRun {
  std::vector<Result> results;
  std::unique_ptr<Counts> counts;
};

/// Runs the weights of `weights` on `kernels`, or with the scalar recurrence if that is null.
CountedRun run_with_counts(const Decoder& weights,
                           const std::shared_ptr<const KernelSource>& kernels,
                           const std::vector<TestSequence>& inputs, const Options& options = {}) {
  const Decoder::Impl decoder{
      nullptr, nullptr, weights.get_graph(), weights.names(), weights.alphabet(), options, kernels};
  const std::vector<Sequence> batch(inputs.begin(), inputs.end());
  CountedRun run{std::vector<Result>(batch.size()), std::make_unique<Counts>(weights.get_graph())};
  ForwardBackward(decoder).run_batch(batch, {.results = run.results}, run.counts.get());
  return run;
}

void expect_runs_near(const CountedRun& actual, const CountedRun& expected) {
  for (std::size_t i = 0; i < expected.results.size(); ++i) {
    ASSERT_EQ(actual.results[i].died_at, expected.results[i].died_at);
    const double log_likelihood = expected.results[i].log_prob;
    if (!expected.results[i].died_at) {
      ASSERT_NEAR(actual.results[i].log_prob, log_likelihood,
                  1e-11 * (1 + std::abs(log_likelihood)));
    }
  }
  for (std::size_t i = 0; i < expected.counts->values.size(); ++i)
    ASSERT_NEAR(actual.counts->values[i], expected.counts->values[i],
                1e-12 + (1e-9 * expected.counts->values[i]))
        << "count " << i;
}

std::shared_ptr<const KernelSource> create_kernels(const Model& model) {
  return create_rebindable_kernel_source(create_weighted_model(model, true),
                                         {.engine = Engine::generic});
}

Decoder create_reference(const Model& model) {
  return make_decoder(model, {.engine = Engine::reference});
}

TEST(Recurrence, ReboundKernelsGiveTheCountsOfTheScalarRecurrenceForEveryShape) {
  for (const ModelParameters& parameters : create_parameter_sets({2, 7}, 33)) {
    SCOPED_TRACE(parameters);
    const Model model = create_random_model(parameters);
    Model topology = model;
    for (Model::Edge& edge : topology.edges) edge.probability = 0.5;
    const auto kernels = create_kernels(topology);
    const Decoder weights = create_reference(model);
    const auto inputs =
        create_random_batch(model, {1, 2, 64, 65, 66, 130, 130, 3000}, parameters.seed);
    const CountedRun expected = run_with_counts(weights, nullptr, inputs);
    for (const std::size_t memory : {256U << 20, 256U << 10})
      expect_runs_near(run_with_counts(weights, kernels, inputs, {.memory = memory}), expected);
  }
}

TEST(Recurrence, LongSequencesRunInLanesWithoutTheScalarFallback) {
  constexpr std::size_t kLength = 20'000;
  for (const GraphShape shape : {GraphShape::dense, GraphShape::self_loop_dominant,
                                 GraphShape::left_to_right, GraphShape::disconnected}) {
    for (const std::uint32_t symbol_count : {6U, 0U}) {
      const ModelParameters parameters{
          .shape = shape, .state_count = 4, .symbol_count = symbol_count};
      SCOPED_TRACE(parameters);
      const Model model = create_random_model(parameters);
      const Decoder weights = create_reference(model);
      const auto inputs = create_random_batch(model, {kLength}, 1);
      const auto kernels = create_kernels(model);
      const CountedRun run =
          run_with_counts(weights, kernels, inputs, {.threads = 1, .memory = 8 << 20});
      EXPECT_EQ(run.counts->simd_transition_count, kLength - 1);
      EXPECT_GT(run.counts->lanes_transition_count, kLength * 0.9);
      expect_runs_near(run, run_with_counts(weights, nullptr, inputs));
      EXPECT_EQ(run_with_counts(weights, kernels, inputs, {.threads = 3, .memory = 8 << 20})
                    .counts->values,
                run.counts->values);
    }
  }
}

TEST(Recurrence, RejectedSequenceIsCountedOnce) {
  Model model =
      create_random_model({.shape = GraphShape::cycle, .state_count = 2, .symbol_count = 0});
  model.start = {0.5, 0.5};
  auto inputs = create_random_batch(model, {40, 40, 40, 40}, 1);
  // The path from state 0 falls behind by 2,000 nats at step 0, and wins at step 30.
  inputs[1].scores[0] = -2000;
  inputs[1].scores[61] = -4000;
  const Decoder weights = create_reference(model);
  const CountedRun run = run_with_counts(weights, create_kernels(model), inputs);
  EXPECT_EQ(run.counts->simd_transition_count, 3 * 39);
  expect_runs_near(run, run_with_counts(weights, nullptr, inputs));
}

TEST(Recurrence, MispredictedBoundariesAreFixedUp) {
  // Without informative scores, this model remembers its state for thousands of steps.
  const Model model = create_random_model(
      {.shape = GraphShape::self_loop_dominant, .state_count = 2, .symbol_count = 0});
  auto inputs = create_random_batch(model, {40'000}, 1);
  std::fill_n(inputs[0].scores.begin() + 2000, 14'000, -1);
  const Decoder weights = create_reference(model);
  const CountedRun run = run_with_counts(weights, create_kernels(model), inputs);
  EXPECT_EQ(run.counts->simd_transition_count, 39'999);
  expect_runs_near(run, run_with_counts(weights, nullptr, inputs));
  EXPECT_NEAR(make_decoder(model, {.engine = Engine::generic}).compute_log_likelihood(inputs[0]),
              run.results[0].log_prob, 1e-7);
}

TEST(Recurrence, ObservationSourceIsReadWithinTheMemoryBudget) {
  constexpr std::size_t kMemory = 64 << 10;
  const Model model = create_random_model({.state_count = 3});
  const TestSequence input = create_random_input(model, 50'000, 1);
  const Decoder decoder =
      make_decoder(model, {.engine = Engine::generic, .runtime = {.memory = kMemory}});
  TestSequence block;
  std::vector<double> posteriors;
  const Result result = stream_posteriors(
      decoder, input.symbols.size(),
      [&](std::size_t first_step, std::size_t step_count) -> Sequence {
        EXPECT_LE(step_count, kMemory / 4);
        block.symbols.assign(&input.symbols[first_step], &input.symbols[first_step] + step_count);
        return block;
      },
      [&](std::size_t /*first_step*/, std::span<const double> rows) {
        posteriors.insert(posteriors.end(), rows.begin(), rows.end());
      });
  const Posteriors expected = create_reference(model).compute_posteriors(input);
  EXPECT_NEAR(result.log_prob, expected.log_prob, 1e-7);
  EXPECT_TRUE(std::ranges::equal(posteriors, expected.probabilities,
                                 [](double a, double b) { return std::abs(a - b) < 1e-11; }));
}

TEST(Recurrence, ParallelSlicesOfShortSequencesDoNotDependOnTheThreadCount) {
  const Model model = create_random_model({.state_count = 3});
  std::vector<std::size_t> lengths(5000);
  for (std::size_t i = 0; i < lengths.size(); ++i) lengths[i] = i % 11;
  const auto inputs = create_random_batch(model, lengths, 1);
  const auto compute_with_threads = [&](int thread_count) {
    return make_decoder(model, {.engine = Engine::generic, .runtime = {.threads = thread_count}})
        .compute_log_likelihood(inputs);
  };
  const std::vector<double> actual = compute_with_threads(3);
  EXPECT_EQ(actual, compute_with_threads(1));
  const Decoder reference = create_reference(model);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    ASSERT_NEAR(actual[i], reference.compute_log_likelihood(inputs[i]), 1e-12) << "sequence " << i;
}

TEST(Recurrence, LargeVocabularyVisitsOnlyTheEmittingStates) {
  const Model model = create_random_model(
      {.shape = GraphShape::vocabulary, .state_count = 80, .symbol_count = 2000});
  const auto inputs = create_random_batch(model, {30, 30, 30, 30}, 1);
  const CountedRun run = run_with_counts(create_reference(model), create_kernels(model), inputs);
  EXPECT_FALSE(run.results[0].died_at);
  EXPECT_EQ(run.counts->simd_transition_count, 0);
}

TEST(Recurrence, ReportsTheFirstInvalidSymbol) {
  const Decoder decoder = make_decoder(create_random_model({}), {.engine = Engine::generic});
  std::vector<int> symbols(30'000);
  symbols[700] = symbols.back() = 99;
  EXPECT_THAT([&] { return decoder.compute_log_likelihood(symbols); },
              ThrowsMessage<Error>(HasSubstr("step 700: the symbol 99")));
}

TEST(Recurrence, RestoresTheFloatingPointEnvironment) {
  const Model model = create_random_model({});
  EXPECT_LT(make_decoder(model, {.engine = Engine::generic})
                .compute_log_likelihood(create_random_input(model, 99, 1)),
            0);
  const volatile double smallest_normal = std::numeric_limits<double>::min();
  EXPECT_NE(smallest_normal / 4, 0);
}

}  // namespace
}  // namespace vitgen::test
