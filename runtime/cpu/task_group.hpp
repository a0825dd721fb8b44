#pragma once

#include <cstddef>
#include <span>

#include "runtime/cpu/kernel_context.hpp"
#include "vitgen/options.hpp"
#include "vitgen/runner.hpp"

namespace vitgen {

/// Returns the maximum task length whose traceback fits in `memory_budget` bytes, with rows of
/// `row_bytes`.
std::size_t get_max_path_length(std::size_t row_bytes, std::size_t memory_budget);

/// Returns the bytes that `run_group` uses to find the paths of tasks of `length` steps.
std::size_t compute_path_memory(std::size_t row_bytes, std::size_t length,
                                std::size_t memory_budget);

/// Runs up to `context.sequence_count` tasks in lockstep with `kernel_function`. `tasks` must be
/// sorted by decreasing length, and either all or none must have an initial row.
template <class Cost>
void run_group(const KernelContext<Cost>& context, KernelFunction kernel_function,
               std::span<Task* const> tasks, std::size_t memory_budget, const Options& options);

}  // namespace vitgen
