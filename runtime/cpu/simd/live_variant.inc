// Defines `run_generic_kernel`, the live kernel for vectors of VITGEN_VECTOR_BYTES.

// clang-format off
#include "templates/simd/vector.hpp"
#include "templates/simd/prelude.hpp"
#include "templates/cpu/live_sparse.hpp"
#include "templates/cpu/live.hpp"
// clang-format on

void run_generic_kernel(const void* plan, const void* job) {
  // Local copies let the compiler prove that no store aliases the plan or the job.
  const LivePlan plan_copy = *static_cast<const LivePlan*>(plan);
  const LiveJob job_copy = *static_cast<const LiveJob*>(job);
  run_live_kernel(plan_copy, job_copy);
}

#undef VITGEN_VECTOR_BYTES
