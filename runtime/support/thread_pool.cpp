#include "runtime/support/thread_pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <new>
#include <thread>

#include "runtime/support/assert.hpp"
#include "runtime/support/openmp.hpp"

namespace vitgen {
namespace {

/// Longer than the usual gap between two loops, and several times the cost of waking a thread.
constexpr std::chrono::microseconds kSpinTimeout{500};
constexpr std::chrono::milliseconds kCancellationPollInterval{10};

/// Linux often queues a new thread behind its running parent for several milliseconds. Briefly
/// removing the current CPU from its affinity mask migrates it immediately.
void migrate_to_another_cpu(std::thread& thread) {
  cpu_set_t allowed_cpus;
  const int current_cpu = sched_getcpu();
  if (current_cpu < 0 ||
      pthread_getaffinity_np(thread.native_handle(), sizeof allowed_cpus, &allowed_cpus) != 0)
    return;
  cpu_set_t other_cpus = allowed_cpus;
  CPU_CLR(current_cpu, &other_cpus);
  if (pthread_setaffinity_np(thread.native_handle(), sizeof other_cpus, &other_cpus) == 0)
    pthread_setaffinity_np(thread.native_handle(), sizeof allowed_cpus, &allowed_cpus);
}

}  // namespace

ThreadPool::ThreadPool()
    : spin_timeout_(is_wait_policy_passive() ? std::chrono::microseconds::zero() : kSpinTimeout) {}

ThreadPool& ThreadPool::get_instance() {
  // Never destroyed, because the workers wait on its members until the process exits.
  static ThreadPool* const pool = [] {
    pthread_atfork(nullptr, nullptr, [] { new (&get_instance()) ThreadPool; });
    return new ThreadPool;
  }();
  return *pool;
}

bool ThreadPool::spin_until_signalled(const Event& event,
                                      std::unique_lock<std::mutex>& lock) const {
  const std::size_t initial_count = event.count;
  lock.unlock();
  const auto deadline = std::chrono::steady_clock::now() + spin_timeout_;
  while (event.count == initial_count && std::chrono::steady_clock::now() < deadline)
    std::this_thread::yield();
  lock.lock();
  return event.count != initial_count;
}

void ThreadPool::start_team(std::size_t worker_count) {
  std::thread primary_thread([this, worker_count] { run_team(worker_count); });
  migrate_to_another_cpu(primary_thread);
  primary_thread.detach();
  worker_count_ = worker_count;
  job_queued_.condition.notify_all();
  team_replaced_.notify_all();
}

void ThreadPool::run_team(std::size_t worker_count) {
  // The team inherits this thread's affinity mask, so wait until start_team has restored it.
  {
    const std::scoped_lock lock(mutex_);
  }
  // With binding, thread 0 sleeps and so leaves the first place to the thread that submits jobs.
  const int first_worker_index = is_thread_binding_enabled() ? 1 : 0;
  run_parallel_region(first_worker_index + static_cast<int>(worker_count), [&](int thread_index) {
    if (thread_index >= first_worker_index) {
      run_worker_loop(worker_count);
    } else {
      std::unique_lock lock(mutex_);
      team_replaced_.wait(lock, [&] { return worker_count_ != worker_count; });
    }
  });
}

void ThreadPool::run_worker_loop(std::size_t worker_count) {
  for (std::unique_lock lock(mutex_); worker_count_ == worker_count;) {
    if (queue_.empty()) {
      if (!spin_until_signalled(job_queued_, lock)) job_queued_.condition.wait(lock);
      continue;
    }
    QueueEntry& entry = *queue_.front();
    ++entry.active_worker_count;
    if (--entry.pending_worker_count == 0) queue_.erase(queue_.begin());
    lock.unlock();
    entry.job.run_tasks(false);
    lock.lock();
    std::erase(queue_, &entry);
    if (--entry.active_worker_count > 0) continue;
    ++job_finished_.count;
    job_finished_.condition.notify_all();
  }
}

void ThreadPool::run_job(Job& job, std::size_t worker_count) {
  VITGEN_ASSERT(worker_count > 0);
  QueueEntry entry{job, worker_count};
  std::unique_lock lock(mutex_);
  if (worker_count > worker_count_) start_team(worker_count);
  queue_.push_back(&entry);
  ++job_queued_.count;
  lock.unlock();
  for (std::size_t woken_count = 0; woken_count < worker_count; ++woken_count)
    job_queued_.condition.notify_one();
  job.run_tasks(true);

  lock.lock();
  std::erase(queue_, &entry);
  const auto is_finished = [&] { return entry.active_worker_count == 0; };
  if (!is_finished()) spin_until_signalled(job_finished_, lock);
  while (!job_finished_.condition.wait_for(lock, kCancellationPollInterval, is_finished)) {
    lock.unlock();
    job.poll_cancellation();
    lock.lock();
  }
}

}  // namespace vitgen
