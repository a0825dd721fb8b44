// Schedules the comparison of every profile of a library with a stream of target batches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "generator/engines/engine.hpp"
#include "generator/formats/target_reader.hpp"
#include "generator/search/profile_library.hpp"
#include "runtime/profile/lazy.hpp"

namespace vitgen {

/// Returns the next targets, about `residue_count` residues in all. It is not called again after a
/// batch whose `is_last` is set.
using BatchReader = std::function<TargetBatch(std::size_t residue_count)>;

/// Both are called by one thread at a time.
struct ScanObservers {
  /// Receives the number of comparisons started and, if it is known, their fraction of the total.
  std::function<void(std::uint64_t, std::optional<double>)> report_progress =
      [](std::uint64_t /*count*/, std::optional<double> /*fraction*/) {};
  /// Called for a probable user error, once for each kind.
  std::function<void(std::string_view)> report_warning = [](std::string_view /*message*/) {};
};

struct ScanTask {
  std::size_t profile_index;
  std::shared_ptr<const TargetBatch> batch;
  /// Counts from 0 over all the runs of a scheduler.
  std::size_t batch_index;
  /// True if fewer tasks than threads remain, so that idle threads can share this task.
  bool uses_threads;
};

/// Runs one task for each batch and profile. A thread reads the next batch when no task is left,
/// so reading overlaps with searching, and each thread holds at most one batch.
class ScanScheduler {
 public:
  /// `library` and `observers` must outlive the scheduler. `batch_size` is in residues, and by
  /// default depends on the engine, the library's size and the memory limit.
  ScanScheduler(const ProfileLibrary& library, BatchReader read_batch, const EngineOptions& engine,
                const ScanObservers& observers, std::optional<std::size_t> batch_size = {});

  /// Runs the tasks of the next batches, until the input ends or `max_batch_count` have been read.
  void run_tasks(const std::function<void(const ScanTask&)>& run_task,
                 std::size_t max_batch_count = SIZE_MAX);

  [[nodiscard]] bool is_at_end() const { return is_at_end_; }
  [[nodiscard]] std::size_t get_batch_size() const { return batch_size_; }
  /// Whether the tables of every profile fit in memory at once.
  [[nodiscard]] bool keeps_tables() const { return keeps_tables_; }

 private:
  void read_next_batch();
  std::optional<ScanTask> claim_task(std::size_t end_batch_index);

  const ProfileLibrary& library_;
  BatchReader read_batch_;
  Options options_;
  const ScanObservers& observers_;
  bool keeps_tables_;
  std::size_t batch_size_;

  std::shared_ptr<const TargetBatch> batch_;
  std::size_t batch_count_ = 0;
  std::size_t next_profile_index_;
  bool is_at_end_ = false;
  double previous_fraction_read_ = 0;
  std::uint64_t comparison_count_ = 0;
};

/// One T for each profile, kept between batches if `keeps_values` is set. Thread-safe.
template <class T>
class ProfileCache {
 public:
  ProfileCache(std::size_t profile_count, bool keeps_values)
      : values_(keeps_values ? profile_count : 0) {}

  /// Constructs the value from `arguments` unless it is cached.
  template <class... Arguments>
  std::shared_ptr<const T> get_or_create(std::size_t profile_index,
                                         const Arguments&... arguments) const {
    if (values_.empty()) return std::make_shared<const T>(arguments...);
    return {std::shared_ptr<void>(), &values_[profile_index].get_or_create(arguments...)};
  }

 private:
  std::vector<profile::Lazy<T>> values_;
};

}  // namespace vitgen
