// Splits one long task into chunks that run in parallel on all SIMD lanes and cores.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "runtime/core/cost_row.hpp"

namespace vitgen {

/// A task with more estimated cycles than this is split for multiple threads.
inline constexpr double kMultithreadCycleThreshold = 2e6;

/// Whether chunking speeds up a task of `length` steps when no other task shares the lanes.
bool should_split_task(const RunnerCharacteristics& characteristics, std::size_t length);

/// Returns the maximum length of the tasks in `tasks` that should run as a batch without chunking.
std::size_t compute_max_unsplit_length(const RunnerCharacteristics& characteristics,
                                       std::span<const Task> tasks);

/// Like `run_chunked_task`, but returns nullopt and leaves `task` unchanged if chunking is not
/// profitable.
std::optional<Precision> try_run_chunked_task(const Runner& runner, Task& task,
                                              Precision precision);

/// Equivalent to Runner::run_tasks for one task without `step_rows`. Returns the precision used,
/// which may be float64 instead of `precision` if the model does not converge to rank one.
Precision run_chunked_task(const Runner& runner, Task& task, Precision precision);

}  // namespace vitgen
