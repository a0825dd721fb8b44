#pragma once

#include <cstddef>

#include "runtime/support/thread_pool.hpp"

namespace vitgen::test {

/// Returns the number of loops that `action` submits to the thread pool. Small jobs run on one
/// thread whatever Options::threads is, so a test of multithreading must check that this is not 0.
template <class Action>
std::size_t count_parallel_jobs(const Action& action) {
  const std::size_t initial_count = ThreadPool::get_instance().get_job_count();
  action();
  return ThreadPool::get_instance().get_job_count() - initial_count;
}

}  // namespace vitgen::test
