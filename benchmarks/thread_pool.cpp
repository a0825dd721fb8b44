// Times a series of short loops with parallel_for or with one OpenMP parallel region per loop.
// Usage: benchmark_thread_pool pool|regions MULTIPLICATIONS_PER_LOOP LOOP_COUNT
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>

#include "runtime/support/openmp.hpp"
#include "runtime/support/parallel.hpp"

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const bool uses_pool = std::string_view(argv[1]) == "pool";
  const int thread_count = vitgen::get_thread_count({});
  const std::size_t task_count = 5 * thread_count;
  const std::size_t task_length = std::stoul(argv[2]) / task_count;
  const int loop_count = std::stoi(argv[3]);
  const auto run_task = [&](std::size_t index) {
    std::uint64_t value = index;
    for (std::size_t i = 0; i < task_length; ++i) value *= value + 3;
    __asm__ volatile("" : : "r"(value));
  };

  const auto start_time = std::chrono::steady_clock::now();
  for (int loop_index = 0; loop_index < loop_count; ++loop_index) {
    if (uses_pool) {
      vitgen::parallel_for(task_count, {}, run_task);
      continue;
    }
    std::atomic<std::size_t> next_index = 0;
    vitgen::run_parallel_region(thread_count, [&](int /*thread_index*/) {
      for (std::size_t index = next_index++; index < task_count; index = next_index++)
        run_task(index);
    });
  }
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time).count();
}
