// The OpenMP settings that the OMP_* environment variables and the omp_set_* functions control.
#pragma once

#include <functional>

namespace vitgen {

/// Returns the team size of a parallel region on the calling thread, limited by the cgroup CPU
/// quota unless OMP_NUM_THREADS is set. It is 1 where OpenMP would not nest another region.
int get_default_thread_count();

/// Returns OMP_THREAD_LIMIT, or a very large value.
int get_thread_limit();

/// Whether OMP_PROC_BIND or OMP_PLACES binds threads to CPUs.
bool is_thread_binding_enabled();

/// Whether OMP_WAIT_POLICY forbids spinning.
bool is_wait_policy_passive();

/// Calls `function(thread_index)` on each thread of a parallel region of at most `thread_count`.
void run_parallel_region(int thread_count, const std::function<void(int)>& function);

/// Lets the calling thread run on every OpenMP place. If binding is enabled, libgomp binds the
/// thread that loads it to the first place, so the main threads of all processes would share a CPU.
void unbind_calling_thread();

}  // namespace vitgen
