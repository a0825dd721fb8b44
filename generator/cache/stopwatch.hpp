#pragma once

#include <chrono>

namespace vitgen {

/// Measures the wall-clock time since its construction.
class Stopwatch {
 public:
  [[nodiscard]] double get_elapsed_seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_time_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_time_ = Clock::now();
};

template <class Function>
double measure_seconds(const Function& function) {
  const Stopwatch stopwatch;
  function();
  return stopwatch.get_elapsed_seconds();
}

}  // namespace vitgen
