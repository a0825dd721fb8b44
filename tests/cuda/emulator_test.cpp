// Tests the generated device source and the real host code on the CUDA emulator.
#include "tests/cuda/emulator/emulator.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <thread>
#include <utility>

#include "generator/engines/baseline/reference.hpp"
#include "generator/engines/cuda_engine.hpp"
#include "runtime/cuda/launch_pipeline.hpp"
#include "tests/cuda/bundle/check.hpp"
#include "tests/cuda/model_cases.hpp"
#include "tests/cuda/profile_cases.hpp"
#include "tests/support/tolerance.hpp"
#include "vitgen/runner.hpp"

namespace vitgen::test {
namespace {

class CudaEmulatorTest : public testing::Test {
 protected:
  void SetUp() override {
    initial_state_ = get_emulator() = {.resource_count = get_emulator().resource_count,
                                       .memory_in_use = get_emulator().memory_in_use};
  }
  void TearDown() override {
    EXPECT_EQ(get_emulator().resource_count, initial_state_.resource_count);
  }

 private:
  CudaEmulator initial_state_;
};

class KernelShapeTest : public CudaEmulatorTest, public testing::WithParamInterface<KernelShape> {};

TEST_P(KernelShapeTest, MatchesOracle) {
  Archive archive;
  add_shape_case(archive, GetParam());
  const LoadedCase loaded(read_cases(archive).front(), 90);
  EXPECT_NO_THROW(check_kernels(loaded));
}

INSTANTIATE_TEST_SUITE_P(Kernel, KernelShapeTest, testing::ValuesIn(get_kernel_shapes()),
                         [](const auto& shape_info) { return shape_info.param.name; });

TEST_F(CudaEmulatorTest, ProfileScoresMatchCpuWithAndWithoutDpx) {
  Archive archive;
  add_profile_case(archive, "profile", CasePurpose::shape, 210, Scoring::viterbi);
  const LoadedCase loaded(read_cases(archive).front(), 90);
  EXPECT_NO_THROW(check_kernels(loaded, {.memory = 6000}));
  get_emulator().architecture = 80;
  EXPECT_NO_THROW(check_kernels(loaded));
}

/// All host-side tests share one small model, so that its kernels are compiled once.
class CudaHostTest : public CudaEmulatorTest {
 protected:
  [[nodiscard]] Decoder create_decoder(Options runtime = {}) const {
    return make_decoder(
        model_,
        {.engine = Engine::cuda, .kernel = KernelKind::lanes, .runtime = std::move(runtime)});
  }

  void expect_correct_decodings(const Decoder& decoder,
                                const std::vector<TestSequence>& batch) const {
    const std::vector<Decoding> decodings = decoder.decode(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      EXPECT_TRUE(is_within_error_bound(oracle_, batch[i], decodings[i])) << "sequence " << i;
    }
  }

  Model model_ = create_random_model({.state_count = 3, .has_end_weights = true});
  Oracle oracle_{model_};
};

TEST_F(CudaHostTest, StreamsInputLargerThanDeviceMemory) {
  get_emulator().memory_capacity = get_emulator().memory_in_use + 60'000;
  const auto batch = create_random_batch(model_, std::vector<std::size_t>(100, 700), 1);
  const std::vector<double> scores = create_decoder().score(batch);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const ExpectedResult expected = oracle_.score_sequence(batch[i]);
    EXPECT_TRUE(is_score_close(scores[i], expected.log_prob, expected.magnitude));
  }
  EXPECT_EQ(get_emulator().max_busy_stream_count, cuda::LaunchPipeline::kStreamCount);
}

TEST_F(CudaHostTest, SplitsLongSequenceIntoParallelChunks) {
  const Decoder gpu_decoder = create_decoder();
  expect_correct_decodings(gpu_decoder, create_random_batch(model_, {20'000}, 2));
  EXPECT_GT(get_emulator().launch_count, 1);
  EXPECT_LT(get_emulator().launch_count, 20);
}

TEST_F(CudaHostTest, SplitsOnlySequencesThatDominateBatchLatency) {
  const Decoder gpu_decoder = create_decoder();
  std::vector<std::size_t> lengths(8, 9000);
  static_cast<void>(gpu_decoder.score(create_random_batch(model_, lengths, 2)));
  EXPECT_EQ(std::exchange(get_emulator().launch_count, 0), 1);
  lengths.push_back(40'000);
  static_cast<void>(gpu_decoder.score(create_random_batch(model_, lengths, 2)));
  EXPECT_GT(get_emulator().launch_count, 1);
  EXPECT_LT(get_emulator().launch_count, 12);
}

TEST_F(CudaHostTest, BreaksTiesLikeReferenceEngine) {
  model_ = create_random_model({.shape = GraphShape::ties, .state_count = 3});
  const auto batch = create_random_batch(model_, make_assorted_lengths(20), 3);
  const auto paths = create_decoder().decode(batch);
  const auto expected = make_decoder(model_, {.engine = Engine::reference}).decode(batch);
  for (std::size_t i = 0; i < batch.size(); ++i) EXPECT_EQ(paths[i].path, expected[i].path);
}

TEST_F(CudaHostTest, SegmentedRunIsBitIdenticalToUnsegmented) {
  const std::vector<std::uint8_t> observations = [&] {
    const TestSequence input = create_random_input(model_, 1000, 4);
    return std::vector<std::uint8_t>(input.symbols.begin(), input.symbols.end());
  }();
  const auto compute_results = [&](const Runner& runner, Precision precision) {
    std::vector<double> values((observations.size() + 1) * 3);
    Task task{.observations = reinterpret_cast<const std::byte*>(observations.data()),
              .length = observations.size()};
    Task traceback_task = task;
    task.final_row = values.data();
    task.step_rows = precision == Precision::float64 ? &values[3] : nullptr;
    runner.run_tasks({&task, 1}, precision);
    std::vector<State> path(observations.size());
    const std::array initial_row{4.0, 0.0, 1.0};
    traceback_task.path = path.data();
    traceback_task.initial_row = initial_row.data();
    runner.run_tasks({&traceback_task, 1}, precision);
    values.insert(values.end(), {task.cost, 1.0 * task.final_state, traceback_task.cost,
                                 1.0 * traceback_task.initial_state});
    values.insert(values.end(), path.begin(), path.end());
    return values;
  };
  for (const Precision precision : {Precision::fixed32, Precision::float64}) {
    const std::vector<double> unsegmented =
        compute_results(create_decoder().get_runner(), precision);
    get_emulator().launch_count = 0;
    EXPECT_EQ(compute_results(create_decoder({.memory = 2000}).get_runner(), precision),
              unsegmented);
    EXPECT_GT(get_emulator().launch_count, 4);
    if (precision == Precision::fixed32) continue;
    const std::vector<double> expected =
        compute_results(*make_reference_runner(model_, {}), precision);
    for (std::size_t i = 0; i < unsegmented.size(); ++i)
      ASSERT_NEAR(unsegmented[i], expected[i], 1e-9) << i;
  }
}

TEST_F(CudaHostTest, IsThreadSafe) {
  const Decoder shared_decoder = create_decoder();
  const auto decode_batch = [&](std::uint64_t seed) {
    expect_correct_decodings(shared_decoder,
                             create_random_batch(model_, make_assorted_lengths(30), seed));
  };
  const std::jthread other_thread(decode_batch, 5);
  decode_batch(6);
}

TEST_F(CudaHostTest, ReportsEveryCudaFailureWithoutLeakingResources) {
  const auto batch = create_random_batch(model_, {5, 9}, 7);
  const std::size_t resource_count = get_emulator().resource_count;
  expect_correct_decodings(create_decoder(), batch);
  const std::size_t call_count = get_emulator().call_count;
  const auto names_call = testing::ContainsRegex(
      "(cuda[A-Za-z]+\\(.+\\) failed with the arguments \\(.+\\)|cudaGetDeviceCount): "
      "emulated CUDA error \\(cudaErrorUnknown\\)");
  for (std::size_t call = 1; call <= call_count; ++call) {
    get_emulator().failing_call_number = get_emulator().call_count + call;
    EXPECT_THAT([&] { static_cast<void>(create_decoder().decode(batch)); },
                testing::ThrowsMessage<Error>(names_call))
        << "call " << call;
    ASSERT_EQ(get_emulator().resource_count, resource_count) << "call " << call;
  }
}

TEST_F(CudaHostTest, CancelsWithoutHoldingDeviceLockAndRemainsUsable) {
  get_emulator().memory_capacity = get_emulator().memory_in_use + 30'000;
  const auto batch = create_random_batch(model_, std::vector<std::size_t>(200, 9), 8);
  const Decoder other_decoder = create_decoder();
  bool should_cancel = true;
  std::future<double> other_score;
  const Decoder gpu_decoder = create_decoder({.cancellation_callback = [&] {
    if (!should_cancel || get_emulator().launch_count == 0) return;
    get_emulator().synchronization_delay = {};
    // Like Python's callback, this one waits for a thread that needs the device.
    other_score = std::async(std::launch::async, [&] { return other_decoder.score(batch[0]); });
    EXPECT_EQ(other_score.wait_for(std::chrono::seconds(20)), std::future_status::ready);
    throw std::range_error("cancelled");
  }});
  get_emulator().synchronization_delay = std::chrono::milliseconds(210);
  EXPECT_THROW(static_cast<void>(gpu_decoder.decode(batch)), std::range_error);
  should_cancel = false;
  expect_correct_decodings(gpu_decoder, batch);
}

TEST_F(CudaHostTest, AdvisesSpawnInForkedProcess) {
  const Decoder decoder = create_decoder();
  const auto batch = create_random_batch(model_, {5}, 9);
  const auto report_error = [](const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      std::fputs(error.what(), stderr);
    }
    std::_Exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "fast");
  EXPECT_EXIT(report_error([&] { return create_decoder(); }), testing::ExitedWithCode(0),
              "'spawn'");
  EXPECT_EXIT(report_error([&] { return decoder.score(batch); }), testing::ExitedWithCode(0),
              "'spawn'");
}

TEST_F(CudaHostTest, CompilesKernelOnce) {
  const auto batch = create_random_batch(model_, {5}, 9);
  expect_correct_decodings(create_decoder(), batch);
  const auto timings = std::make_shared<CompileTimings>();
  expect_correct_decodings(
      make_decoder(model_,
                   {.engine = Engine::cuda, .kernel = KernelKind::lanes, .timings = timings}),
      batch);
  EXPECT_GT(timings->planning_seconds, 0);
  EXPECT_EQ(timings->compilation_seconds, 0);
}

}  // namespace
}  // namespace vitgen::test
