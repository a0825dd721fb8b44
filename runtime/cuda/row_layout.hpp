#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "runtime/cuda/kernel_arguments.hpp"
#include "vitgen/cost_units.hpp"
#include "vitgen/cuda.hpp"

namespace vitgen::cuda {

/// The memory layout of one kernel's rows and observations, as described in templates/cuda/job.hpp.
/// It is a non-owning view.
struct RowLayout {
  const Graph& graph;
  const DeviceKernel& kernel;

  [[nodiscard]] std::size_t get_cost_bytes() const {
    return kernel.precision == Precision::fixed32 ? sizeof(std::uint32_t) : sizeof(double);
  }
  [[nodiscard]] std::size_t get_position_count() const {
    return std::size_t{kernel.thread_count} * kernel.slot_count;
  }
  /// The number of tasks whose rows are interleaved. Row sizes below cover all of these tasks.
  [[nodiscard]] std::size_t get_interleaved_task_count() const {
    return kernel.thread_count == 1 ? kWarpSize : 1;
  }
  [[nodiscard]] std::size_t get_row_width() const {
    return kernel.thread_count * get_interleaved_task_count();
  }
  [[nodiscard]] std::size_t get_row_size() const { return kernel.slot_count * get_row_width(); }
  [[nodiscard]] std::size_t get_row_bytes() const { return get_row_size() * get_cost_bytes(); }

  /// The index of `position` in an array that is indexed [slot][thread] and has `width` threads.
  [[nodiscard]] Index get_slot_index(std::uint32_t position, std::size_t width) const {
    return static_cast<Index>(position % kernel.slot_count * width + position / kernel.slot_count);
  }
  [[nodiscard]] Index get_row_index(std::uint32_t position) const {
    return get_slot_index(position, get_row_width());
  }

  [[nodiscard]] bool has_probabilities() const {
    return kernel.recurrence != Recurrence::viterbi && !kernel.is_logarithmic;
  }
  /// The emission source is a table unless one of these holds; see templates/cuda/plan.hpp.
  [[nodiscard]] bool reads_scores() const { return !graph.score_column.empty(); }
  [[nodiscard]] bool reads_reals() const { return reads_scores() || kernel.reads_features; }
  [[nodiscard]] bool has_packed_costs() const { return kernel.code_stride == 0 && !reads_reals(); }
  /// The size of one observation as the device reads it, and of one path state as it writes it.
  [[nodiscard]] std::size_t get_step_bytes() const {
    return has_packed_costs() ? get_position_count() * get_cost_bytes() : graph.get_step_bytes();
  }
  [[nodiscard]] std::size_t get_state_bytes() const {
    return graph.state_count <= 256 ? 1 : sizeof(State);
  }

  /// Calls `visit(position, cost)` for each state that can emit `code`.
  template <class Cost, class Visitor>
  void for_each_emission(Symbol code, Visitor visit) const {
    vitgen::for_each_emission<Cost>(graph, kernel.state_positions, code, visit);
  }
};

}  // namespace vitgen::cuda
