#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "generator/ir/weighted_model.hpp"
#include "generator/passes/pass_pipeline.hpp"
#include "vitgen/contract.hpp"

namespace vitgen {

constexpr std::string_view get_name(KernelKind kind) {
  return kind == KernelKind::lanes ? "lanes" : kind == KernelKind::rows ? "rows" : "live";
}
constexpr std::string_view get_name(Precision precision) {
  return precision == Precision::fixed32 ? "fixed32" : "float64";
}
constexpr std::string_view get_name(Recurrence recurrence) {
  return recurrence == Recurrence::viterbi   ? "viterbi"
         : recurrence == Recurrence::forward ? "forward"
                                             : "backward";
}

struct CpuTarget {
  Isa isa = Isa::sse2;
  Precision precision = Precision::float64;
  /// Sum-product requires float64 and level 0.
  Recurrence recurrence = Recurrence::viterbi;
  /// For sum-product: the plan depends only on the topology, and sets Kernel::weight_edges.
  bool has_rebindable_weights = false;

  [[nodiscard]] std::uint32_t get_cost_bytes() const {
    return precision == Precision::fixed32 ? 4 : 8;
  }
  [[nodiscard]] std::uint32_t get_lane_count() const {
    return static_cast<std::uint32_t>(get_vector_bytes(isa)) / get_cost_bytes();
  }
};

/// A kernel's static parameter (its tables) and its descriptor, without the entry point.
struct Plan {
  Kernel kernel;
  /// Owns the memory that `kernel` points to.
  std::shared_ptr<const void> storage;
};

/// In statements. Longer straight-line code exceeds the CPU's micro-op cache.
inline constexpr std::size_t kUnrollingBudget = 1400;

/// One kernel and level for a model, with its cost estimate. Its tables are not yet built.
struct PlanCandidate {
  KernelKind kind = KernelKind::rows;
  CpuTarget target;
  int level = 0;
  /// Defined as Kernel::cycles; infinite if `table_bytes` exceeds kMaxTableBytes.
  double cycles = 0;
  /// The run time of the generic template divided by that of the specialized kernel.
  double generic_slowdown = 1;
  double table_bytes = 0;
  /// The maximum number of statements that the specializer may unroll.
  std::size_t unrolling_budget = kUnrollingBudget;
  /// Vector operations per step, followed by the size of the graph that they compute.
  double operation_count = 0;
  std::size_t state_count = 0;
  std::size_t edge_count = 0;
  std::size_t auxiliary_state_count = 0;
  /// The passes that produce that graph.
  PassOptions passes;
  /// A human-readable summary of the detected structure.
  std::string structure;
  /// Builds the tables. It references the model, which must outlive it.
  std::function<Plan()> build_plan;

  /// Returns the estimated cycles per symbol when every lane is occupied.
  [[nodiscard]] double get_cycles_per_symbol() const {
    return kind == KernelKind::lanes ? cycles / target.get_lane_count() : cycles;
  }
  [[nodiscard]] double get_operations_per_symbol() const {
    return operation_count / (kind == KernelKind::lanes ? target.get_lane_count() : 1) /
           (level > 1 ? level : 1);
  }
};

/// Plans whose tables exceed this size are never built.
inline constexpr double kMaxTableBytes = 2.0 * (1U << 30);

/// Plans the kernel `kind` at `level`. Throws Error if it does not support the model or `level`.
PlanCandidate create_plan_candidate(const WeightedModel& model, const CpuTarget& target,
                                    KernelKind kind, int level);

/// Plans the kernel `kind` at each level that could be the fastest, in ascending order of level.
std::vector<PlanCandidate> create_plan_candidates(const WeightedModel& model,
                                                  const CpuTarget& target, KernelKind kind);

/// Returns the candidate at `level` if that is set, and otherwise the fastest candidate.
PlanCandidate choose_plan_candidate(const WeightedModel& model, const CpuTarget& target,
                                    KernelKind kind, std::optional<int> level);

/// Returns whether the lanes kernel could be significantly faster than `rows_candidate` on a full
/// batch. For a large model, this bound takes much less time than planning the lanes kernel.
bool can_lanes_outperform(const PlanCandidate& rows_candidate);

/// Throws Error, stating the size, if `candidate.table_bytes` exceeds kMaxTableBytes.
void check_table_size(const PlanCandidate& candidate);

}  // namespace vitgen
