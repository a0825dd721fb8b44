#include "runtime/support/parallel.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <barrier>
#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/error_assertions.hpp"
#include "tests/support/parallel_jobs.hpp"
#include "vitgen/error.hpp"

namespace vitgen::test {
namespace {

/// Returns only if `thread_count` tasks run concurrently; otherwise deadlocks.
void wait_at_barrier(int thread_count) {
  std::barrier barrier(thread_count);
  parallel_for(thread_count, {.threads = thread_count},
               [&](std::size_t) { barrier.arrive_and_wait(); });
}

TEST(Parallel, RunsEachTaskOnceFromNestedLoopsAndSeveralCallers) {
  constexpr std::size_t kMatrixSize = 20;
  constexpr int kCallerCount = 3;
  std::vector<std::atomic<int>> run_counts(kMatrixSize * kMatrixSize);
  const auto run_nested_loops = [&] {
    parallel_for(kMatrixSize, {.threads = 3}, [&](std::size_t row) {
      parallel_for(kMatrixSize, {.threads = 3},
                   [&](std::size_t column) { ++run_counts[row * kMatrixSize + column]; });
    });
  };
  {
    std::vector<std::jthread> callers(kCallerCount);
    for (std::jthread& caller : callers) caller = std::jthread(run_nested_loops);
  }
  EXPECT_EQ(std::count(run_counts.begin(), run_counts.end(), kCallerCount), std::ssize(run_counts));
}

TEST(Parallel, RethrowsExceptionOfLowestFailingTask) {
  const std::string message = capture_error_message([] {
    parallel_for(1000, {.threads = 4}, [](std::size_t task_index) {
      if (task_index >= 7) throw Error(std::to_string(task_index));
    });
  });
  EXPECT_EQ(message, "7");
}

TEST(Parallel, ChecksCancellationOnlyOnCallingThreadInNestedLoops) {
  std::atomic<int> caller_check_count = 0;
  std::atomic<int> worker_check_count = 0;
  const Options options{
      .threads = 2, .cancellation_callback = [&, caller = std::this_thread::get_id()] {
        ++(std::this_thread::get_id() == caller ? caller_check_count : worker_check_count);
      }};
  std::barrier barrier(2);
  parallel_for(2, options, [&](std::size_t) {
    barrier.arrive_and_wait();
    parallel_for(3, options, [](std::size_t) {});
  });
  EXPECT_GT(caller_check_count, 1);
  EXPECT_EQ(worker_check_count, 0);
}

TEST(Parallel, CancellationStopsWorkerAfterCallingThreadHasFinished) {
  std::atomic<bool> should_cancel = false;
  const Options options{.threads = 2, .cancellation_callback = [&] {
                          if (should_cancel) throw Error("cancelled");
                        }};
  std::barrier barrier(2);
  bool has_timed_out = false;
  const auto run_task = [&](std::size_t task_index) {
    barrier.arrive_and_wait();
    should_cancel = true;
    if (task_index == 0) return;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (std::chrono::steady_clock::now() < deadline) check_cancellation(options);
    has_timed_out = true;
  };
  EXPECT_EQ(capture_error_message([&] { parallel_for(2, options, run_task); }), "cancelled");
  EXPECT_FALSE(has_timed_out);
}

TEST(Parallel, SmallOrSingleThreadedLoopDoesNotUseThreadPool) {
  const auto count_jobs = [](std::size_t task_count, const Options& options) {
    return count_parallel_jobs([&] { parallel_for(task_count, options, [](std::size_t) {}); });
  };
  EXPECT_EQ(count_jobs(8, {.threads = 1}), 0);
  EXPECT_EQ(count_jobs(1, {.threads = 4}), 0);
  EXPECT_EQ(count_jobs(8, limit_thread_count(1e4, {.threads = 4})), 0);
  EXPECT_EQ(count_jobs(8, limit_thread_count(1e7, {.threads = 4})), 1);
}

TEST(Parallel, RecreatesThreadsAfterFork) {
  wait_at_barrier(2);
  wait_at_barrier(4);
  EXPECT_EXIT((wait_at_barrier(3), std::_Exit(0)), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace vitgen::test
