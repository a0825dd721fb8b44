#include "generator/engines/tiered_kernel.hpp"

#include <algorithm>

#include "generator/backends/cpu/kernel_request.hpp"
#include "runtime/cpu/kernel_source.hpp"
#include "runtime/forward_backward/row_ops.hpp"
#include "runtime/support/parallel.hpp"

namespace vitgen {
namespace {

// Overheads, in the cycles of the planner's cost model.
constexpr double kCacheLoadCycles = 0.5e6;
constexpr double kHashCyclesPerWeight = 1;
constexpr double kBaseCompileCycles = 170e6;
constexpr double kCompileCyclesPerOperation = 0.25e6;
/// Beyond this operation count, loops are not unrolled, so compile time stops growing.
constexpr double kMaxUnrolledOperations = 1500;
constexpr double kLargeBatchStepCount = 2e5;
}  // namespace

Fingerprint compute_fingerprint(const WeightedModel& model) {
  Fingerprint result;
  std::apply([&](const auto&... member) { (result.add_value(member), ...); }, tie_members(model));
  return result;
}

TieredKernel::TieredKernel(const WeightedModel& model, const PlanCandidate& candidate,
                           const Kernel& kernel, const EngineOptions& options)
    : model_(model),
      candidate_(candidate),
      kernel_(kernel),
      options_(options),
      generic_entry_point_(kernel.recurrence == Recurrence::viterbi
                               ? get_generic_kernel_function(kernel)
                               : get_row_ops(kernel.isa, kernel.kind).run_generic_kernel) {
  if (options.engine == Engine::generic) final_entry_point_ = generic_entry_point_;
}

const Fingerprint& TieredKernel::get_fingerprint() {
  if (!fingerprint_)
    fingerprint_ = kernel_.recurrence == Recurrence::viterbi
                       ? compute_fingerprint(model_).add_value(candidate_.level)
                       : compute_topology_fingerprint(kernel_);
  return *fingerprint_;
}

bool TieredKernel::should_compile(double work_cycles) {
  total_work_cycles_ += work_cycles;
  // A job of unknown size is assumed to be half complete. `expected_step_count` applies only to
  // large batches: a kernel that receives only small remainders will not run the bulk of the job.
  const double cycles_per_symbol = candidate_.get_cycles_per_symbol();
  const double expected_cycles =
      work_cycles > kLargeBatchStepCount * cycles_per_symbol
          ? options_.expected_step_count * cycles_per_symbol - total_work_cycles_ + work_cycles
          : 0;
  const double saved_cycles =
      std::max(total_work_cycles_, expected_cycles) * (candidate_.generic_slowdown - 1);
  const auto weight_count =
      static_cast<double>(model_.edge_cost.size() + model_.emission_cost.size());
  if (saved_cycles < kCacheLoadCycles + kHashCyclesPerWeight * weight_count) return false;
  if (!is_cached_)
    is_cached_ = is_kernel_cached(create_request(candidate_, kernel_), get_fingerprint());
  const double compile_cycles =
      kBaseCompileCycles +
      kCompileCyclesPerOperation * std::min(candidate_.operation_count, kMaxUnrolledOperations);
  return *is_cached_ || saved_cycles / get_thread_count(options_.runtime) > compile_cycles;
}

KernelFunction TieredKernel::select_entry_point(double work_cycles) {
  const std::scoped_lock lock(mutex_);
  if (final_entry_point_ != nullptr) return final_entry_point_;
  if (options_.engine == Engine::automatic && !should_compile(work_cycles))
    return generic_entry_point_;
  try {
    compiled_ = compile_template(create_request(candidate_, kernel_), get_fingerprint());
  } catch (const Error&) {
    // If Clang is unavailable, `auto` falls back to the generic template.
    if (options_.engine != Engine::automatic) throw;
    compiled_.function = generic_entry_point_;
  }
  if (options_.timings) {
    options_.timings->specialization_seconds += compiled_.specialize_seconds;
    options_.timings->compilation_seconds += compiled_.compile_seconds;
  }
  final_entry_point_.store(compiled_.function, std::memory_order_release);
  return compiled_.function;
}

}  // namespace vitgen
