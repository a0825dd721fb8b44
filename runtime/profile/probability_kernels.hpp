#pragma once

#include "runtime/profile/plans.hpp"
#include "vitgen/isa.hpp"

namespace vitgen::profile {

// clang-format off
#include "templates/profile/probability_plans.hpp"
// clang-format on

/// The kernels that are loops over tables and gain nothing from specialisation.
struct ProbabilityKernels {
  void (*run_msv)(const DiagonalsPlan&, MsvJob&);
  void (*run_composition)(CompositionJob&);
  void (*run_forward)(const ProbabilityPlan&, const ProbabilityJob&);
  void (*run_backward)(const ProbabilityPlan&, const ProbabilityJob&);
  void (*run_accuracy)(const ProbabilityPlan&, const AccuracyJob&);
};

const ProbabilityKernels& get_probability_kernels(Isa isa);

/// Flushes subnormal numbers to zero on this thread for its lifetime. Cells far from an alignment
/// decay into that range, where Intel cores are about 100 times as slow.
class FlushToZeroGuard {
 public:
#if defined(__x86_64__)
  FlushToZeroGuard() { __builtin_ia32_ldmxcsr(saved_control_ | kFlushBits); }
  ~FlushToZeroGuard() { __builtin_ia32_ldmxcsr(saved_control_); }
#else
  FlushToZeroGuard() = default;
#endif
  FlushToZeroGuard(const FlushToZeroGuard&) = delete;
  FlushToZeroGuard& operator=(const FlushToZeroGuard&) = delete;

#if defined(__x86_64__)
 private:
  /// The FTZ and DAZ bits of MXCSR.
  static constexpr unsigned kFlushBits = 0x8040;
  unsigned saved_control_ = __builtin_ia32_stmxcsr();
#endif
};

}  // namespace vitgen::profile
