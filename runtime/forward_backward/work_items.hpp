#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "runtime/support/parallel.hpp"

namespace vitgen {

/// Divides consecutive jobs, with the estimated `job_cycles`, into work items of a parallel loop.
/// Returns the first job of each, and then the job count. The result does not depend on the thread
/// count, so neither does a reduction over the work items.
inline std::vector<std::size_t> partition_into_work_items(std::span<const double> job_cycles) {
  constexpr double kMinWorkItemCycles = 200e3;
  constexpr double kMaxWorkItemCount = 256;
  const double total_cycles = std::accumulate(job_cycles.begin(), job_cycles.end(), 0.0);
  const double work_item_cycles = std::max(kMinWorkItemCycles, total_cycles / kMaxWorkItemCount);
  std::vector<std::size_t> bounds;
  double cycles = work_item_cycles;
  for (std::size_t job = 0; job < job_cycles.size(); cycles += job_cycles[job++]) {
    if (cycles < work_item_cycles) continue;
    bounds.push_back(job);
    cycles = 0;
  }
  bounds.push_back(job_cycles.size());
  return bounds;
}

/// Returns `options` with the thread count limited to what the jobs amortize, and so that the
/// threads' workspaces of `workspace_bytes` each fit in half of the memory budget.
inline Options limit_workspace_threads(std::span<const double> job_cycles,
                                       std::size_t workspace_bytes, const Options& options) {
  Options result =
      limit_thread_count(std::accumulate(job_cycles.begin(), job_cycles.end(), 0.0), options);
  result.threads = static_cast<int>(
      std::clamp<std::size_t>(options.memory / 2 / (workspace_bytes + 1), 1, result.threads));
  return result;
}

/// The share of Options::memory that one thread's workspace may take. It is not derived from the
/// thread count, because it determines where a sequence is divided.
inline std::size_t get_workspace_budget(const Options& options) { return options.memory / 32; }

}  // namespace vitgen
