// Tests of chunked, windowed and streaming decoding on worst-case long inputs.
#include <cmath>

#include "tests/runtime/oracle_checks.hpp"
#include "tests/support/parallel_jobs.hpp"
#include "vitgen/distributed_chunks.hpp"

namespace vitgen::test {
namespace {

/// Gives windows of about 13,000 steps, and makes pending segments spill to a file early.
constexpr std::size_t kLowMemoryBudget = 1 << 20;

Decoder create_generic_decoder(const Model& model, const Options& options = {}) {
  return make_decoder(model, {.engine = Engine::generic, .runtime = options});
}

void expect_batch_and_stream_match(const Model& model, const OracleCases& cases) {
  const Decoder default_decoder = create_generic_decoder(model, {.threads = 1});
  const Decoder low_memory_decoder = create_generic_decoder(model, {.memory = kLowMemoryBudget});
  cases.expect_batch_matches(default_decoder);
  cases.expect_batch_matches(low_memory_decoder);
  cases.expect_streams_match(low_memory_decoder, {1, 700, 9000, 3, 30000});
}

/// Returns two states, each with one most probable symbol. The only edge between them is a -> b.
Model create_left_to_right_model() {
  return {.states = {"a", "b"},
          .labels = {"a", "b"},
          .start = {0.5, 0.5},
          .end = {1, 1},
          .edges = {{0, 0, 0.999}, {0, 1, 0.001}, {1, 1, 1}},
          .alphabet = {"x", "y", "z"},
          .emissions = {{0, 0, 0.8}, {0, 1, 0.1}, {0, 2, 0.1}, {1, 0, 0.2}, {1, 1, 0.8}},
          .score_column = {}};
}

TestSequence expand_symbol_runs(const std::vector<std::pair<Symbol, std::size_t>>& symbol_runs) {
  TestSequence input;
  for (const auto& [symbol, run_length] : symbol_runs)
    input.symbols.insert(input.symbols.end(), run_length, symbol);
  return input;
}

TEST(LongSequence, ModelsOfEveryShape) {
  for (const ModelParameters& parameters : create_parameter_sets({2, 4, 9}, 5)) {
    SCOPED_TRACE(parameters);
    const Model model = create_random_model(parameters);
    const InputDistribution source =
        parameters.seed % 3 == 0 ? InputDistribution::uniform : InputDistribution::sampled;
    expect_batch_and_stream_match(
        model, OracleCases(model, create_random_batch(model, {40000}, parameters.seed, source)));
    ASSERT_FALSE(HasFailure());
  }
}

/// Also checks that `inputs` is large enough for the decoder to use more than one thread.
void expect_thread_count_independence(const Model& model, const std::vector<TestSequence>& inputs,
                                      std::optional<KernelKind> kernel = {}) {
  const auto decode_inputs = [&](int thread_count) {
    return make_decoder(
               model,
               {.engine = Engine::generic, .kernel = kernel, .runtime = {.threads = thread_count}})
        .decode(inputs);
  };
  std::vector<Decoding> expected;
  EXPECT_EQ(count_parallel_jobs([&] { expected = decode_inputs(1); }), 0);
  EXPECT_GT(count_parallel_jobs([&] { expect_identical_decodings(decode_inputs(3), expected); }),
            0);
}

TEST(LongSequence, SpeculativeChunksAreIndependentOfThreadCount) {
  for (const GraphShape shape :
       {GraphShape::dense, GraphShape::self_loop_dominant, GraphShape::ties}) {
    SCOPED_TRACE(get_shape_name(shape));
    const Model model = create_random_model({.shape = shape, .state_count = 9});
    expect_thread_count_independence(
        model, {create_random_input(model, 600'000, 1, InputDistribution::uniform)});
  }
}

TEST(LongSequence, TransferMatricesAreIndependentOfThreadCount) {
  const Model model = create_random_model({.shape = GraphShape::disconnected, .state_count = 2});
  expect_thread_count_independence(model, {create_random_input(model, 2'000'000, 1)});
}

TEST(LongSequence, BatchesAreIndependentOfThreadCountForEveryKernel) {
  const Model model = create_random_model({.state_count = 9});
  std::vector<std::size_t> lengths{100'000};
  for (std::size_t length = 1; length < 500; ++length) lengths.push_back(length);
  const std::vector<TestSequence> inputs = create_random_batch(model, lengths, 1);
  for (const KernelKind kind : {KernelKind::lanes, KernelKind::rows, KernelKind::live})
    expect_thread_count_independence(model, inputs, kind);
}

TEST(LongSequence, LengthsAroundChunkAndWindowBoundaries) {
  const Model model =
      create_random_model({.shape = GraphShape::self_loop_dominant, .state_count = 3});
  const Decoder decoder = create_generic_decoder(model, {.memory = kLowMemoryBudget});
  for (const std::size_t boundary : {std::size_t{1024}, std::size_t{2048}, std::size_t{8192},
                                     std::size_t{9216}, decoder.stream().get_preferred_block_size(),
                                     2 * decoder.stream().get_preferred_block_size()}) {
    for (std::size_t length = boundary - 2; length <= boundary + 2; ++length) {
      OracleCases(model, {create_random_input(model, length, length)})
          .expect_batch_matches(decoder);
    }
  }
}

TEST(LongSequence, StateWithLargeCostGapBecomesBest) {
  // The cost of state 0 exceeds the minimum by 150,000 bits; then only state 0 can emit.
  const Model model = create_left_to_right_model();
  const OracleCases cases(model, {expand_symbol_runs({{1, 50000}, {2, 1}, {0, 100}}),
                                  expand_symbol_runs({{1, 50000}, {0, 90000}})});
  ASSERT_EQ(cases.get_expected_result(0).path.front(), 0U);
  ASSERT_EQ(cases.get_expected_result(1).path.front(), 0U);
  expect_batch_and_stream_match(model, cases);
}

TEST(LongSequence, MillionMissingSymbols) {
  const Model model =
      create_random_model({.shape = GraphShape::self_loop_dominant, .state_count = 4});
  const Symbol unknown = create_generic_decoder(model).alphabet().get_missing_code();
  TestSequence input_with_gap = create_random_input(model, 60000, 1);
  input_with_gap.symbols.insert(input_with_gap.symbols.begin() + 30000, 1000000, unknown);
  const OracleCases cases(model, {input_with_gap, expand_symbol_runs({{unknown, 300000}})},
                          PathErrorBound::worst_case);
  cases.expect_batch_matches(create_generic_decoder(model));
  cases.expect_streams_match(create_generic_decoder(model), {200000});
}

TEST(LongSequence, ReportsFirstImpossibleStep) {
  Model model = create_left_to_right_model();
  model.start = {0, 1};
  for (const std::size_t impossible_step : {0U, 1U, 13107U, 30000U, 59999U}) {
    TestSequence input = expand_symbol_runs({{1, 60000}});
    input.symbols[impossible_step] = 2;
    const OracleCases cases(model, {input});
    ASSERT_EQ(cases.get_expected_result(0).died_at, impossible_step);
    expect_batch_and_stream_match(model, cases);
  }
}

TEST(LongSequence, StreamReturnsPathOnceSurvivorsMerge) {
  const Decoder decoder = create_generic_decoder(create_left_to_right_model());
  Stream stream = decoder.stream();
  EXPECT_TRUE(stream.push(decoder.encode("yyy")).empty());
  EXPECT_EQ(stream.push(decoder.encode("z")), std::vector<State>(4, 0));
  EXPECT_TRUE(stream.finish().path.empty());
  EXPECT_THROW(stream.push(decoder.encode("x")), Error);
}

TEST(LongSequence, StateSinkAndByteSinkReceiveCompletePath) {
  // The input is long enough for a window whose chunks are joined.
  const Model model =
      create_random_model({.shape = GraphShape::self_loop_dominant, .state_count = 4});
  const OracleCases cases(model, {create_random_input(model, 3500000, 1)});
  for (const bool uses_byte_sink : {false, true}) {
    std::vector<State> path;
    std::size_t byte_count = 0;
    StreamOptions options{.sink = [&](auto path_block) {
      path.insert(path.end(), path_block.begin(), path_block.end());
    }};
    if (uses_byte_sink) {
      options.byte_sink = [&](auto path_block) {
        path.insert(path.end(), path_block.begin(), path_block.end());
        byte_count += path_block.size();
      };
    }
    Stream stream = create_generic_decoder(model).stream(options);
    stream.push(cases.get_inputs().front());
    Decoding decoding = stream.finish();
    EXPECT_EQ(byte_count > path.size() / 2, uses_byte_sink);
    decoding.path = std::move(path);
    cases.expect_decoding_matches(0, decoding);
  }
}

TEST(LongSequence, StreamOfSingleSymbolBlocks) {
  for (const GraphShape shape :
       {GraphShape::self_loop_dominant, GraphShape::cycle, GraphShape::absorbing}) {
    const Model model = create_random_model({.shape = shape, .state_count = 5});
    OracleCases(model, {create_random_input(model, 3000, 1)})
        .expect_streams_match(create_generic_decoder(model, {.memory = kLowMemoryBudget}), {1});
  }
}

Decoding decode_in_chunks(const Decoder& decoder, Sequence sequence, std::size_t chunk_length) {
  std::vector<Sequence> chunks;
  std::vector<TransferMatrix> transfers;
  for (std::size_t offset = 0; offset < sequence.length; offset += chunk_length) {
    chunks.push_back(
        sequence.get_subsequence(offset, std::min(chunk_length, sequence.length - offset)));
    transfers.push_back(
        parse_transfer(serialize_transfer(map_chunk(decoder, chunks.back(), offset == 0))));
  }
  const ChunkConnection connection = connect_chunks(decoder.get_graph(), transfers);
  Decoding decoding;
  decoding.log_prob = connection.log_prob;
  for (std::size_t i = 0; i < connection.final_states.size(); ++i) {
    const auto path_block =
        trace_chunk(decoder, chunks[i], i == 0 ? kNoState : connection.final_states[i - 1],
                    connection.final_states[i]);
    decoding.path.insert(decoding.path.end(), path_block.begin(), path_block.end());
    decoding.last_state = path_block.back();
  }
  return decoding;
}

TEST(Chunks, MapConnectAndTraceAreWithinErrorBound) {
  for (const ModelParameters& parameters : create_parameter_sets({3, 10}, 6)) {
    SCOPED_TRACE(parameters);
    const Model model = create_random_model(parameters);
    const OracleCases cases(model, {create_random_input(model, 9001, parameters.seed)});
    for (const std::size_t chunk_length : {90U, 3000U}) {
      const Decoding decoding =
          decode_in_chunks(create_generic_decoder(model), cases.get_inputs().front(), chunk_length);
      if (cases.get_expected_result(0).died_at) {
        EXPECT_EQ(decoding.log_prob, -INFINITY);
      } else {
        cases.expect_decoding_matches(0, decoding);
      }
    }
  }
}

TEST(LongSequence, StateWithHugeScoreBecomesImpossible) {
  // The last state is absorbing and has end probability 0, so the best path never enters it.
  Model model =
      create_random_model({.shape = GraphShape::absorbing, .state_count = 3, .symbol_count = 0});
  model.end.back() = 0;
  for (const double outlier_score : {1e15, 1e280}) {
    TestSequence input = create_random_input(model, 20000, 1, InputDistribution::uniform);
    input.scores[3 * 10 + 2] = outlier_score;
    input.scores[3 * 15000 + 2] = -INFINITY;
    const OracleCases cases(model, {input});
    ASSERT_LT(cases.get_expected_result(0).magnitude, 1e6);
    expect_batch_and_stream_match(model, cases);
    cases.expect_decoding_matches(0, decode_in_chunks(create_generic_decoder(model), input, 3000));
  }
}

TEST(Chunks, TransferIsCompactOnlyIfItConvergesToRankOne) {
  const auto compute_transfer = [](GraphShape shape) {
    const Model model = create_random_model({.shape = shape, .state_count = 6});
    return map_chunk(create_generic_decoder(model), create_random_input(model, 5000, 1), false);
  };
  EXPECT_TRUE(compute_transfer(GraphShape::dense).matrix.empty());
  EXPECT_EQ(compute_transfer(GraphShape::disconnected).matrix.size(), 36U);
  EXPECT_THROW(parse_transfer(serialize_transfer(compute_transfer(GraphShape::dense)).substr(1)),
               Error);
}

}  // namespace
}  // namespace vitgen::test
