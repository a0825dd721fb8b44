// Tests sum-product and arrays in device memory with the cuda engine on the CUDA emulator.
#include "vitgen/device_arrays.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <vector>

#include "generator/engines/engine.hpp"
#include "generator/formats/model_reader.hpp"
#include "tests/cuda/bundle/device_array_check.hpp"
#include "tests/cuda/emulator/emulator.hpp"
#include "tests/support/files.hpp"

namespace vitgen::test {
namespace {

using cuda::ElementType;
using testing::HasSubstr;
using testing::ThrowsMessage;

Decoder create_cuda_decoder(std::string_view json) {
  TemporaryDirectory directory;
  return make_decoder(read_model(directory.write_file("model.json", json)),
                      {.engine = Engine::cuda, .kernel = KernelKind::lanes});
}

/// Two absorbing states that read per-step scores, and an unreachable one.
constexpr std::string_view kAbsorbingModel = R"({"states": ["a", "b", "c"], "start": [0.5, 0.5, 0],
    "transitions": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]})";
constexpr std::string_view kCoinModel = R"({"states": ["a", "b"], "alphabet": ["h", "t"],
    "start": [0.5, 0.5], "transitions": [[0.9, 0.1], [0.2, 0.8]],
    "emissions": [[0.5, 0.5], [0.9, 0.1]]})";

TEST(CudaSumProduct, RepeatsWithLogarithmsOnlyIfAnUnderflowedStateMatters) {
  const Decoder decoder = create_cuda_decoder(kAbsorbingModel);
  // State b falls behind by 2,000 nats, gains `gain`, and falls behind by 2,000 again, so that both
  // the forward and the backward recurrence lose it.
  const auto compute_posteriors = [&](double gain) {
    std::vector<double> scores;
    for (int step = 0; step < 300; ++step) {
      const bool is_gaining = step / 100 == 1;
      scores.insert(scores.end(), {is_gaining ? -gain / 100 : 0, is_gaining ? 0 : -20.0, 0});
    }
    get_emulator().launch_count = 0;
    return decoder.compute_posteriors(Sequence(scores.data(), 300, 3));
  };
  const Posteriors unaffected = compute_posteriors(100);
  EXPECT_EQ(get_emulator().launch_count, 2);
  EXPECT_NEAR(unaffected.log_prob, -100 - std::numbers::ln2, 1e-9);
  EXPECT_NEAR(unaffected.probabilities[450], 1, 1e-12);

  const Posteriors affected = compute_posteriors(4001);
  EXPECT_EQ(get_emulator().launch_count, 4);
  EXPECT_NEAR(affected.log_prob, -4000 + std::log((1 + std::exp(-1)) / 2), 1e-9);
  for (std::size_t step = 0; step < 300; ++step) {
    ASSERT_NEAR(affected.probabilities[3 * step + 1], 1 / (1 + std::exp(-1)), 1e-9) << step;
    ASSERT_EQ(affected.probabilities[3 * step + 2], 0) << step;
  }
}

TEST(CudaDeviceArrays, ReportsSequenceAndStepOfInvalidScore) {
  const Decoder decoder = create_cuda_decoder(kAbsorbingModel);
  const std::array<std::size_t, 2> lengths{2, 3};
  for (const float score :
       {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
    std::vector<float> scores(15, -1);
    scores[10] = scores[12] = score;
    const DeviceVector input(scores);
    const cuda::DeviceBatch batch{input.data(), ElementType::f32, lengths, 3};
    EXPECT_THAT([&] { cuda::decode_batch(decoder, batch, nullptr); },
                ThrowsMessage<Error>(HasSubstr("sequence 1, step 1: a score is NaN")));
    EXPECT_THAT([&] { cuda::compute_log_likelihood(decoder, batch); },
                ThrowsMessage<Error>(HasSubstr("sequence 1, step 1: a score is NaN")));
  }
}

TEST(CudaDeviceArrays, ReportsStepOfInvalidFeature) {
  const Decoder decoder = create_cuda_decoder(R"({"start": [1], "transitions": [[1]],
      "emission_distribution": {"type": "poisson", "rates": [[2]]}})");
  const std::array<std::size_t, 1> lengths{3};
  for (const double count : {-1.0, 0.5, 2e15}) {
    const DeviceVector input(std::vector{3.0, std::numeric_limits<double>::quiet_NaN(), count});
    const cuda::DeviceBatch batch{input.data(), ElementType::f64, lengths, 1};
    EXPECT_THAT([&] { cuda::decode_batch(decoder, batch, nullptr); },
                ThrowsMessage<Error>(HasSubstr("step 2: a feature is neither NaN nor a whole")));
  }
}

TEST(CudaDeviceArrays, RejectsInvalidSymbolsAndArguments) {
  const Decoder decoder = create_cuda_decoder(kCoinModel);
  const std::array<std::size_t, 1> lengths{3};
  const auto expect_error = [&](const cuda::DeviceBatch& batch, const char* message) {
    EXPECT_THAT([&] { cuda::decode_batch(decoder, batch, nullptr); },
                ThrowsMessage<Error>(HasSubstr(message)));
  };
  for (const std::int64_t symbol : {std::int64_t{2}, std::int64_t{-1}, std::int64_t{1} << 32}) {
    const DeviceVector input(std::vector<std::int64_t>{0, 1, symbol});
    expect_error({input.data(), ElementType::i64, lengths},
                 "step 2: the symbol is outside the alphabet; valid symbols are 0 to 1");
  }
  const std::vector<std::int32_t> symbols(4);
  const DeviceVector input(symbols);
  expect_error({symbols.data(), ElementType::i32, lengths}, "data does not point to device memory");
  expect_error({input.data(), ElementType::f32, lengths}, "this model reads symbols");
  expect_error({input.data(), ElementType::i32, lengths, 0, 2}, "lengths[0] is 3");
  expect_error({reinterpret_cast<char*>(input.data()) + 1, ElementType::i32, lengths},
               "not aligned to 4 bytes");
}

TEST(CudaDeviceArrays, WaitsForWorkOnCallerStream) {
  const Decoder decoder = create_cuda_decoder(kCoinModel);
  const std::vector<std::uint8_t> symbols{1, 1, 0};
  const DeviceVector input(std::vector<std::uint8_t>(3, 9));
  const cuda::CudaStream stream = cuda::create_stream();
  const std::array<std::size_t, 1> lengths{3};
  const double expected = decoder.score(symbols);
  VITGEN_CUDA_CALL(cudaMemcpyAsync, input.data(), symbols.data(), 3, cudaMemcpyHostToDevice,
                   stream.get());
  EXPECT_THAT(
      cuda::decode_batch(
          decoder, {.data = input.data(), .lengths = lengths, .stream = stream.get()}, nullptr),
      testing::ElementsAre(expected));
}

}  // namespace
}  // namespace vitgen::test
