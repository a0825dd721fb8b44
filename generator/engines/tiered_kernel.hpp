#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "generator/backends/cpu/plan.hpp"
#include "generator/engines/engine.hpp"
#include "generator/specialize/compile.hpp"

namespace vitgen {

/// Hashes every member of `model`, which is all the model data that its plans depend on.
Fingerprint compute_fingerprint(const WeightedModel& model);

/// Tiered compilation of one planned kernel. The engine `auto` starts with the generic template and
/// switches to specialized code once the estimated saving exceeds the cost of loading or compiling
/// it. Both give bit-identical results, so the switch may occur during a job. The constructor's
/// arguments must outlive this object.
class TieredKernel {
 public:
  TieredKernel(const WeightedModel& model, const PlanCandidate& candidate, const Kernel& kernel,
               const EngineOptions& options);

  /// Returns the code to use for the next `work_cycles` estimated cycles of work.
  KernelFunction get_entry_point(double work_cycles) {
    const KernelFunction entry_point = final_entry_point_.load(std::memory_order_acquire);
    return entry_point != nullptr ? entry_point : select_entry_point(work_cycles);
  }

 private:
  KernelFunction select_entry_point(double work_cycles);
  bool should_compile(double work_cycles);
  const Fingerprint& get_fingerprint();

  const WeightedModel& model_;
  const PlanCandidate& candidate_;
  const Kernel& kernel_;
  const EngineOptions& options_;
  KernelFunction generic_entry_point_;
  std::atomic<KernelFunction> final_entry_point_ = nullptr;
  std::mutex mutex_;
  double total_work_cycles_ = 0;
  std::optional<Fingerprint> fingerprint_;
  std::optional<bool> is_cached_;
  CompiledKernel compiled_;
};

}  // namespace vitgen
