#pragma once

#include <cstdint>
#include <random>

namespace vitgen::test {

/// A random number generator whose output, unlike that of the standard distributions, is identical
/// with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// Uniform in (0, 1].
  double sample_unit_interval() { return static_cast<double>((engine_() >> 11) + 1) * 0x1p-53; }
  /// Uniform in [0, count).
  std::uint32_t sample_index(std::uint64_t count) {
    return static_cast<std::uint32_t>(engine_() % count);
  }
  bool sample_bernoulli(double probability) { return sample_unit_interval() <= probability; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace vitgen::test
