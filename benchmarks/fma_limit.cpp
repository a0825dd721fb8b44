// Prints one core's peak rate of float64 fused multiply-adds, in elements per second. A dense model
// needs one per edge and step. It is compiled for the build machine's instruction set.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <print>

namespace {

#if defined(__AVX512F__)
constexpr std::size_t kVectorBytes = 64;
#elif defined(__AVX__)
constexpr std::size_t kVectorBytes = 32;
#else
constexpr std::size_t kVectorBytes = 16;
#endif
using Vector [[gnu::vector_size(kVectorBytes)]] = double;

/// Enough independent chains to hide the latency on every port, within 16 registers.
constexpr std::size_t kChainCount = 12;
constexpr int kIterationCount = 200'000;
constexpr int kTrialCount = 50;

/// Keeps `value` in a register and hides it from constant folding.
void hide_value(Vector& value) {
#if defined(__x86_64__)
  asm volatile("" : "+v"(value));
#else
  asm volatile("" : "+w"(value));
#endif
}

double measure_trial_seconds() {
  struct Chain {
    Vector sum{};
  };
  std::array<Chain, kChainCount> chains{};
  Vector factor{};
  const auto start_time = std::chrono::steady_clock::now();
  for (int iteration = 0; iteration < kIterationCount; ++iteration) {
#pragma GCC unroll 12
    for (Chain& chain : chains) {
      hide_value(factor);
      Vector sum = chain.sum + (factor * factor);
      hide_value(sum);
      chain.sum = sum;
    }
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time).count();
}

}  // namespace

int main() {
  double min_seconds = measure_trial_seconds();
  for (int trial = 1; trial < kTrialCount; ++trial)
    min_seconds = std::min(min_seconds, measure_trial_seconds());
  std::println("{}",
               1.0 * kIterationCount * kChainCount * kVectorBytes / sizeof(double) / min_seconds);
}
