// The inputs and machine parameters common to the planners of the lanes and rows kernels.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "generator/backends/cpu/plan.hpp"
#include "generator/ir/transition_graph.hpp"
#include "generator/passes/renormalization_schedule.hpp"
#include "runtime/core/table_view.hpp"
#include "runtime/cpu/kernel_plans.hpp"
#include "runtime/support/aligned_memory.hpp"

namespace vitgen {

struct PlanningContext {
  const WeightedModel& model;
  CpuTarget target;
  int level;
  Arithmetic arithmetic;
  RenormalizationSchedule renormalization;

  /// Returns the maximum length of a table that the target can index by a register permute. It must
  /// equal the corresponding constant in the SIMD prelude.
  [[nodiscard]] std::uint32_t get_max_permute_length() const {
    return target.get_lane_count() >= 8 ? 2 * target.get_lane_count() : 0;
  }

  /// Returns a Kernel in which only the layout-independent members are set.
  [[nodiscard]] Kernel create_kernel(KernelKind kind, double cycles) const {
    const auto symbols_per_code = static_cast<std::uint32_t>(std::max(level, 1));
    return {.kind = kind,
            .precision = target.precision,
            .isa = target.isa,
            .cycles_per_step = cycles,
            .renormalization_interval = std::max(
                symbols_per_code, renormalization.interval / symbols_per_code * symbols_per_code),
            .symbols_per_code = symbols_per_code,
            .state_positions = {},
            .recurrence = target.recurrence};
  }

  /// A renormalization interval spans at least one folded code of `level` symbols, so clamping is
  /// also required if `level` exceeds the overflow-safe interval.
  [[nodiscard]] bool needs_saturation() const {
    return renormalization.needs_saturation ||
           (arithmetic.is_fixed_point() && level > static_cast<int>(renormalization.interval));
  }
};

/// Cycle counts of the cost model, intermediate between current Intel and AMD cores.
namespace cycles {
inline constexpr double kOperation = 0.3;
inline constexpr double kLoad = 0.5;
/// The latency of a vector addition or minimum.
inline constexpr double kLatency = 2;

inline constexpr double kL1CacheBytes = 32e3;

/// Returns the cycles to load one vector from a table of `table_bytes` that every step reads fully.
constexpr double estimate_streaming_load(double table_bytes) {
  return table_bytes <= kL1CacheBytes ? 0.6
         : table_bytes <= 800e3       ? 1.5
         : table_bytes <= 16e6        ? 3
                                      : 8;
}
}  // namespace cycles

}  // namespace vitgen
