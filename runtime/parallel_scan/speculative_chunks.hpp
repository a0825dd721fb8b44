#pragma once

#include <vector>

#include "runtime/core/cost_row.hpp"

namespace vitgen {

/// Runs `task`, which must have an initial row, as parallel `chunks`. Returns false and leaves
/// `task` unchanged if the recurrence does not converge to rank one within a chunk of this input.
bool run_speculative_chunks(const Runner& runner, Task& task, std::vector<Task> chunks,
                            Precision precision);

}  // namespace vitgen
