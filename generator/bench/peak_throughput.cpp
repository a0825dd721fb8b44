#include "generator/bench/peak_throughput.hpp"

#include <algorithm>
#include <cstdint>

#include "generator/cache/stopwatch.hpp"

#if defined(__x86_64__)
#define VITGEN_IN_REGISTER "+v"
#else
#define VITGEN_IN_REGISTER "+w"
#endif

namespace vitgen::bench {
namespace {

/// Enough dependency chains to hide the add and min latency on every port, within 16 registers.
constexpr int kChainCount = 14;
constexpr int kIterationCount = 100'000;
constexpr int kTrialCount = 20;

/// Runs independent add-and-min dependency chains in registers. The empty `asm` prevents constant
/// folding. This must be a macro because Clang checks the `asm` operand before inlining.
// clang-format off
#define VITGEN_ADD_AND_MIN(Number, bytes)                             \
  using Vector [[gnu::vector_size(bytes)]] = Number;                  \
  Vector weight{};                                                    \
  Vector bound{};                                                     \
  Vector chains[kChainCount]{};                                           \
  asm volatile("" : VITGEN_IN_REGISTER(weight), VITGEN_IN_REGISTER(bound)); \
  for (int round = 0; round < kIterationCount; ++round) {                     \
    _Pragma("GCC unroll 14") for (Vector& chain : chains) {           \
      const Vector sum = chain + weight;                              \
      Vector minimum = sum < bound ? sum : bound;                       \
      asm volatile("" : VITGEN_IN_REGISTER(minimum));                   \
      chain = minimum;                                                  \
    }                                                                 \
  }
// clang-format on

template <class Number>
void run_baseline_loop() {
  VITGEN_ADD_AND_MIN(Number, 16)
}

#if defined(__x86_64__)
template <class Number>
[[gnu::target("avx2")]] void run_avx2_loop() {
  VITGEN_ADD_AND_MIN(Number, 32)
}

template <class Number>
[[gnu::target("avx512f")]] void run_avx512_loop() {
  VITGEN_ADD_AND_MIN(Number, 64)
}
#endif

template <class Number>
double measure_pairs_per_second(Isa isa) {
  void (*run_loop)() = run_baseline_loop<Number>;
#if defined(__x86_64__)
  if (isa == Isa::avx2) run_loop = run_avx2_loop<Number>;
  if (isa == Isa::avx512) run_loop = run_avx512_loop<Number>;
#endif
  double min_seconds = measure_seconds(run_loop);
  for (int trial = 1; trial < kTrialCount; ++trial)
    min_seconds = std::min(min_seconds, measure_seconds(run_loop));
  return 1.0 * kIterationCount * kChainCount * get_vector_bytes(isa) / sizeof(Number) / min_seconds;
}

}  // namespace

PeakThroughput measure_peak_throughput(Isa isa) {
  return std::max(PeakThroughput{isa, "float32", measure_pairs_per_second<float>(isa)},
                  PeakThroughput{isa, "int32", measure_pairs_per_second<std::int32_t>(isa)},
                  [](const PeakThroughput& a, const PeakThroughput& b) {
                    return a.pairs_per_second < b.pairs_per_second;
                  });
}

}  // namespace vitgen::bench
