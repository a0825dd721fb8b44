#include "runtime/support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <limits>
#include <mutex>
#include <thread>
#include <utility>

#include "runtime/support/openmp.hpp"
#include "runtime/support/thread_pool.hpp"

namespace vitgen {
namespace {

constexpr double kCyclesPerThread = 100e3;

/// The state that an outermost multithreaded loop shares with the loops nested in it.
struct LoopContext {
  std::thread::id calling_thread = std::this_thread::get_id();
  /// OpenMP's default is per thread, and only that of the calling thread is relevant.
  int default_thread_count = get_default_thread_count();
  /// Written once, before `is_cancelled` is set.
  std::exception_ptr cancellation_exception{};
  std::atomic<bool> is_cancelled = false;
};

/// The context of the loop whose task this thread is running, if any.
thread_local LoopContext* current_context = nullptr;

class ParallelLoop final : public ThreadPool::Job {
 public:
  ParallelLoop(std::size_t task_count, const Options& options,
               const std::function<void(std::size_t)>& task, LoopContext& context)
      : task_count_(task_count), options_(options), task_(task), context_(context) {}

  void run_tasks(bool is_calling_thread) noexcept override {
    LoopContext* const previous_context = std::exchange(current_context, &context_);
    for (std::size_t index = is_calling_thread ? 0 : next_index_++; index < task_count_;
         index = next_index_++) {
      try {
        check_cancellation(options_);
        task_(index);
      } catch (...) {
        store_exception(index);
      }
    }
    current_context = previous_context;
  }

  void poll_cancellation() noexcept override {
    LoopContext* const previous_context = std::exchange(current_context, &context_);
    try {
      check_cancellation(options_);
    } catch (...) {
      store_exception(task_count_);
    }
    current_context = previous_context;
  }

  void rethrow_if_failed() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  void store_exception(std::size_t index) {
    next_index_ = task_count_;
    const std::scoped_lock lock(mutex_);
    if (index >= failed_index_) return;
    failed_index_ = index;
    exception_ = std::current_exception();
  }

  std::size_t task_count_;
  const Options& options_;
  const std::function<void(std::size_t)>& task_;
  LoopContext& context_;
  std::atomic<std::size_t> next_index_ = 1;
  std::mutex mutex_;
  std::size_t failed_index_ = std::numeric_limits<std::size_t>::max();
  std::exception_ptr exception_;
};

}  // namespace

int get_thread_count(const Options& options) {
  if (options.threads > 0) return std::min(options.threads, get_thread_limit());
  return current_context != nullptr ? current_context->default_thread_count
                                    : get_default_thread_count();
}

Options limit_thread_count(double cycles, const Options& options) {
  const double amortized_count = cycles / kCyclesPerThread;
  Options result = options;
  result.threads =
      amortized_count < 2
          ? 1
          : static_cast<int>(std::min<double>(amortized_count, get_thread_count(options)));
  return result;
}

void check_cancellation(const Options& options) {
  if (!options.cancellation_callback) return;
  LoopContext* const context = current_context;
  if (context == nullptr) {
    options.cancellation_callback();
  } else if (context->is_cancelled) {
    std::rethrow_exception(context->cancellation_exception);
  } else if (context->calling_thread == std::this_thread::get_id()) {
    try {
      options.cancellation_callback();
    } catch (...) {
      if (!context->is_cancelled) context->cancellation_exception = std::current_exception();
      context->is_cancelled = true;
      throw;
    }
  }
}

void parallel_for(std::size_t count, const Options& options,
                  const std::function<void(std::size_t)>& task) {
  const std::size_t thread_count =
      count <= 1 ? 1 : std::min<std::size_t>(get_thread_count(options), count);
  if (thread_count == 1) {
    for (std::size_t index = 0; index < count; ++index) {
      check_cancellation(options);
      task(index);
    }
    return;
  }
  LoopContext new_context;
  ParallelLoop loop(count, options, task,
                    current_context != nullptr ? *current_context : new_context);
  ThreadPool::get_instance().run_job(loop, thread_count - 1);
  loop.rethrow_if_failed();
}

}  // namespace vitgen
