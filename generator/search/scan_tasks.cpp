#include "generator/search/scan_tasks.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "runtime/support/parallel.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

/// The memory of one node in all the tables of a profile.
constexpr std::size_t kTableBytesPerNode = 2048;
/// Allows for the records of a batch of very short targets that all have a hit.
constexpr std::size_t kBatchBytesPerResidue = 32;

/// A batch that fits in L2 is fastest, unless each batch has to rebuild the profiles' tables.
std::size_t choose_batch_size(const EngineOptions& engine, bool keeps_tables) {
  if (engine.engine == Engine::cuda) return std::size_t{1} << 26;
  const std::size_t max_size =
      engine.runtime.memory / kBatchBytesPerResidue / std::min(get_thread_count(engine.runtime), 4);
  return std::clamp<std::size_t>(max_size, 1 << 12, keeps_tables ? 1 << 18 : 1 << 22);
}

}  // namespace

ScanScheduler::ScanScheduler(const ProfileLibrary& library, BatchReader read_batch,
                             const EngineOptions& engine, const ScanObservers& observers,
                             std::optional<std::size_t> batch_size)
    : library_(library),
      read_batch_(std::move(read_batch)),
      options_(engine.runtime),
      observers_(observers),
      keeps_tables_(library.count_nodes() * kTableBytesPerNode <= engine.runtime.memory / 4),
      batch_size_(batch_size.value_or(choose_batch_size(engine, keeps_tables_))),
      next_profile_index_(library.size()) {}

void ScanScheduler::run_tasks(const std::function<void(const ScanTask&)>& run_task,
                              std::size_t max_batch_count) {
  if (is_at_end_) return;
  const std::size_t end_batch_index =
      batch_count_ + std::min(max_batch_count, SIZE_MAX - batch_count_);
  read_next_batch();
  std::mutex mutex;
  bool has_failed = false;
  const auto claim_next_task = [&]() -> std::optional<ScanTask> {
    const std::lock_guard lock(mutex);
    if (has_failed) return std::nullopt;
    // If the reader throws, the flag must be set before another thread can take the lock.
    has_failed = true;
    std::optional<ScanTask> task = claim_task(end_batch_index);
    has_failed = false;
    return task;
  };
  const auto thread_count = static_cast<std::size_t>(get_thread_count(options_));
  parallel_for(is_at_end_ ? std::min(thread_count, library_.size()) : thread_count, options_,
               [&](std::size_t /*worker_index*/) {
                 while (const std::optional<ScanTask> task = claim_next_task()) {
                   try {
                     check_cancellation(options_);
                     run_task(*task);
                   } catch (...) {
                     const std::lock_guard lock(mutex);
                     has_failed = true;
                     throw;
                   }
                 }
               });
}

void ScanScheduler::read_next_batch() {
  if (batch_) previous_fraction_read_ = batch_->fraction_read.value_or(0);
  batch_.reset();
  batch_ = std::make_shared<const TargetBatch>(read_batch_(batch_size_));
  is_at_end_ = batch_->is_last;
  next_profile_index_ = 0;
  if (batch_count_++ == 0 && library_.get_target_molecule() == Molecule::protein &&
      is_likely_nucleic(*batch_)) {
    observers_.report_warning("the sequences look like DNA or RNA, but profile " +
                              quote_text(library_.get_entries().front().header.name) +
                              " is for proteins; translate them first");
  }
}

std::optional<ScanTask> ScanScheduler::claim_task(std::size_t end_batch_index) {
  if (next_profile_index_ == library_.size()) {
    if (is_at_end_ || batch_count_ == end_batch_index) return std::nullopt;
    read_next_batch();
  }
  const std::size_t profile_index = next_profile_index_++;
  comparison_count_ += batch_->targets.size();
  observers_.report_progress(
      comparison_count_, batch_->fraction_read.transform([&](double fraction) {
        return previous_fraction_read_ + (fraction - previous_fraction_read_) *
                                             static_cast<double>(profile_index) /
                                             static_cast<double>(library_.size());
      }));
  const bool uses_threads =
      is_at_end_ && std::cmp_less(library_.size() - profile_index, get_thread_count(options_));
  return ScanTask{profile_index, batch_, batch_count_ - 1, uses_threads};
}

}  // namespace vitgen
