// Parallel loops on OpenMP threads, and cooperative cancellation.
#pragma once

#include <cstddef>
#include <functional>

#include "vitgen/options.hpp"

namespace vitgen {

/// Returns Options::threads or, if that is 0, the OpenMP default. Unless OMP_NUM_THREADS is set,
/// the cgroup CPU quota limits the default. OMP_THREAD_LIMIT limits both.
int get_thread_count(const Options& options);

/// Returns `options` with the thread count limited to what `cycles` of estimated work amortize.
Options limit_thread_count(double cycles, const Options& options);

/// Calls Options::cancellation_callback, but only on the thread that started the outermost
/// `parallel_for`. Once the callback has thrown, rethrows its exception on the other threads too.
void check_cancellation(const Options& options);

/// Calls `check_cancellation` at intervals of estimated work. It is cheap enough for inner loops.
class CancellationPoller {
 public:
  explicit CancellationPoller(const Options& options) : options_(options) {}

  void add_work(double cycles) {
    unchecked_cycles_ += cycles;
    if (unchecked_cycles_ < kIntervalCycles) return;
    unchecked_cycles_ = 0;
    check_cancellation(options_);
  }

 private:
  static constexpr double kIntervalCycles = 200e3;

  const Options& options_;
  double unchecked_cycles_ = 0;
};

/// Runs `task(0)` on the calling thread, and `task(1)` to `task(count - 1)` on any available
/// thread. Checks for cancellation before each task, and while it waits for other threads. After an
/// exception no further task starts, and the exception of the lowest index is rethrown. Nested
/// loops share the same threads.
void parallel_for(std::size_t count, const Options& options,
                  const std::function<void(std::size_t)>& task);

}  // namespace vitgen
