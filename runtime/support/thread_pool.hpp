#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <vector>

namespace vitgen {

/// A job queue served by the threads of one long-running OpenMP parallel region, which OpenMP
/// creates and binds to CPUs.
///
/// A region per loop would end in a barrier, where libgomp spins until every thread of the team has
/// been scheduled. When processes share CPUs, that is many times slower (see the `threads`
/// benchmark). Here a job waits only for the workers that joined it, and idle workers yield.
class ThreadPool {
 public:
  class Job {
   public:
    /// Runs tasks until none is left to start.
    virtual void run_tasks(bool is_calling_thread) noexcept = 0;
    /// Called periodically on the calling thread while it waits for the workers.
    virtual void poll_cancellation() noexcept = 0;

   protected:
    ~Job() = default;
  };

  /// The pool has no threads before the first job, and none again in the child of a fork.
  static ThreadPool& get_instance();

  /// Runs `job` on the calling thread and on up to `worker_count` workers as they become idle.
  void run_job(Job& job, std::size_t worker_count);

  /// Returns the number of `run_job` calls so far.
  [[nodiscard]] std::size_t get_job_count() const { return job_queued_.count; }

 private:
  struct QueueEntry {
    Job& job;
    std::size_t pending_worker_count;
    std::size_t active_worker_count = 0;
  };

  /// `count` is incremented with `mutex_` held.
  struct Event {
    std::condition_variable condition;
    std::atomic<std::size_t> count = 0;
  };

  ThreadPool();

  /// Releases `lock` until `event` is signalled or `spin_timeout_` has passed. Returns whether it
  /// was signalled.
  bool spin_until_signalled(const Event& event, std::unique_lock<std::mutex>& lock) const;
  /// Replaces the current team, whose threads exit when idle. Requires `mutex_`.
  void start_team(std::size_t worker_count);
  void run_team(std::size_t worker_count);
  void run_worker_loop(std::size_t worker_count);

  std::chrono::microseconds spin_timeout_;
  std::mutex mutex_;
  Event job_queued_;
  Event job_finished_;
  std::condition_variable team_replaced_;
  /// Oldest first.
  std::vector<QueueEntry*> queue_;
  /// The worker count of the current team. It only grows, so it also identifies that team.
  std::size_t worker_count_ = 0;
};

}  // namespace vitgen
