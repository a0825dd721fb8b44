#pragma once

#include <memory>

#include "vitgen/options.hpp"
#include "vitgen/runner.hpp"

namespace vitgen {

/// Provides a model's kernels for one instruction set. An implementation may build each kernel on
/// first use, and must be thread-safe.
class KernelSource {
 public:
  KernelSource() = default;
  KernelSource(const KernelSource&) = delete;
  KernelSource& operator=(const KernelSource&) = delete;
  KernelSource(KernelSource&&) = delete;
  KernelSource& operator=(KernelSource&&) = delete;
  virtual ~KernelSource() = default;

  [[nodiscard]] virtual const Graph& get_graph() const = 0;
  [[nodiscard]] virtual Isa get_isa() const = 0;
  /// The estimated cycles per step of a Viterbi kernel, or infinity if it is unavailable. At least
  /// one kernel kind is always available.
  [[nodiscard]] virtual double get_step_cycles(KernelKind kind, Precision precision) const = 0;
  [[nodiscard]] virtual const Kernel& get_kernel(KernelKind kind, Precision precision) const = 0;
  /// The same for sum-product, which may have no kernel at all. The two directions of one `kind`
  /// have the same `state_positions`.
  [[nodiscard]] virtual double get_sum_product_cycles(KernelKind kind,
                                                      Recurrence direction) const = 0;
  [[nodiscard]] virtual const Kernel& get_sum_product_kernel(KernelKind kind,
                                                             Recurrence direction) const = 0;
  /// Returns the implementation of `kernel`, generic or compiled, to use for a job of about
  /// `estimated_cycles`. All implementations give identical results.
  [[nodiscard]] virtual KernelFunction get_kernel_function(const Kernel& kernel,
                                                           double estimated_cycles) const = 0;
};

/// Returns the kernels embedded in generated code. Throws Error if this CPU supports none of them.
std::shared_ptr<const KernelSource> make_embedded_kernel_source(const CompiledModel& model,
                                                                const Options& options);

/// Creates a runner that distributes tasks between the lanes and rows kernels, and across threads.
std::shared_ptr<const Runner> make_cpu_runner(std::shared_ptr<const KernelSource> source,
                                              const Options& options);
std::shared_ptr<const Runner> make_cpu_runner(const CompiledModel& model, const Options& options);

/// Creates the runner for a `source` that provides the live kernel, which is then its only kernel.
/// make_cpu_runner delegates to this function.
std::shared_ptr<const Runner> make_live_runner(std::shared_ptr<const KernelSource> source,
                                               const Options& options);

/// Returns the generic (unspecialised) implementation of `kernel`.
KernelFunction get_generic_kernel_function(const Kernel& kernel);

}  // namespace vitgen
