#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "generator/backends/cuda/thread_layout.hpp"
#include "generator/ir/weighted_model.hpp"
#include "vitgen/cuda.hpp"

namespace vitgen::cuda {

/// Resource limits of one kernel. The defaults are valid on every GPU that CUDA supports.
struct KernelLimits {
  /// How many of a thread's 255 registers may hold rows and weights.
  Index max_register_count = 208;
  std::size_t max_shared_bytes = std::size_t{48} << 10;
  /// Longer straight-line code exceeds the instruction cache and is slow to compile.
  std::size_t max_term_count = 2400;
  /// A larger emission table stays on the host in sparse form.
  std::size_t max_emission_bytes = std::size_t{128} << 20;
  /// If not 0, the only number of threads per task that the planner evaluates.
  Index thread_count = 0;
};

/// The plan of one kernel with all its tables. See BasicPlan and DeviceKernel for the members.
struct KernelPlan {
  Precision precision = Precision::float64;
  Recurrence recurrence = Recurrence::viterbi;
  bool is_logarithmic = false;
  ThreadLayout layout{};
  Index state_count = 0;
  Index node_count = 0;
  Index renormalization_interval = 0;
  Index emission_source = kPackedCosts;
  DistributionPlan distribution{};
  Index code_bytes = 0;
  Index code_stride = 0;
  Index quad_stride = 0;
  Index register_weight_count = 0;
  bool needs_upper_bound = false;
  bool has_rows_in_registers = true;
  bool uses_shared_memory = true;
  double latency_cycles = 0;
  double throughput_cycles = 0;
  std::vector<Index> state_positions{};
  std::vector<double> start_weights{};

  /// The number of 32-bit registers that one cost occupies.
  [[nodiscard]] Index get_words_per_cost() const { return precision == Precision::float64 ? 2 : 1; }
  [[nodiscard]] bool has_probabilities() const {
    return recurrence != Recurrence::viterbi && !is_logarithmic;
  }
  [[nodiscard]] Index get_block_size() const {
    return layout.thread_count == 1 ? kMultiTaskBlockSize : layout.thread_count;
  }
  [[nodiscard]] Index get_scratch_size() const;
  /// The result refers to this object's arrays.
  [[nodiscard]] DeviceKernel get_device_kernel() const;
  /// A one-line description for comments in generated source.
  [[nodiscard]] std::string format_summary() const;
};

/// Throws Error unless `level` is 0 or unset. Higher levels do not help on a GPU, where adding a
/// weight is free and a table lookup is not.
void validate_level(std::optional<int> level);

/// For each precision that the model uses, plans the kernel of highest throughput, and a second one
/// if that has much lower latency on a single task. KernelKind::lanes requires one thread per task,
/// and throws Error if the model is too large for that; KernelKind::rows requires a block per task.
std::vector<KernelPlan> plan_kernels(const WeightedModel& model,
                                     std::optional<KernelKind> kind = {},
                                     const KernelLimits& limits = {});

/// Plans forward kernels with probabilities, chosen as above, and one with logarithms for the tasks
/// that underflow. Each is followed by its backward kernel.
std::vector<KernelPlan> plan_sum_product_kernels(const WeightedModel& model,
                                                 std::optional<KernelKind> kind = {},
                                                 const KernelLimits& limits = {});

}  // namespace vitgen::cuda
