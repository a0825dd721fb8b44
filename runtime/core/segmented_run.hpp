#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "vitgen/runner.hpp"

namespace vitgen {

/// A multiple of every kernel's renormalization interval, so that a segmented task renormalizes at
/// the same steps as an unsegmented one.
inline constexpr std::size_t kSegmentAlignment = 64;

using RunTasksFunction = std::function<void(std::span<Task>)>;

/// Runs `tasks` as sequential segments of at most `segment_length` steps, each starting from the
/// final row of the previous one. For paths, reruns the segments from checkpoints in reverse order.
/// The results equal those of passing the whole tasks to `run_tasks`.
void run_in_segments(std::span<Task> tasks, std::size_t segment_length, const Graph& graph,
                     Precision precision, const RunTasksFunction& run_tasks);

}  // namespace vitgen
