#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

#include "runtime/cpu/emission_loader.hpp"
#include "runtime/cpu/kernel_source.hpp"
#include "runtime/forward_backward/row_ops.hpp"

namespace vitgen {

/// The properties of a model's weights that determine how its rows are scaled.
struct WeightRange {
  explicit WeightRange(const Graph& graph);

  /// The largest sum of a state's outgoing weights. Emissions are divided by it.
  double transition_growth = 0;
  /// The cost, in bits, that is subtracted from every emission of a table.
  double table_shift = 0;
  /// The largest cost of a code's most probable emission, relative to that of any code.
  double max_code_cost = 0;
  /// Whether weights may be flushed to 0 without raising the underflow flag.
  bool has_silent_underflow = false;
};

/// The forward and backward kernels of one kind, with a model's weights as probabilities.
class BoundKernel {
 public:
  struct Transitions {
    const Kernel* kernel = nullptr;
    AlignedVector<double> weights;
    /// A row that is 1 at each state that has an incoming edge, and 0 elsewhere.
    AlignedVector<double> floor_mask;
    /// The doubles in one of the kernel's rows, auxiliary states included.
    std::size_t row_stride = 0;
  };

  /// The arguments must outlive this object.
  BoundKernel(const Graph& graph, const WeightRange& range, const KernelSource& source,
              KernelKind kind);

  /// Binds the weights on first use. It is thread-safe.
  [[nodiscard]] const Transitions& get_transitions(Recurrence direction) const;

  /// Writes the scaled emission weights of `step_count` steps of each lane. `out` needs
  /// kEmissionPaddingVectors of padding.
  void load_emissions(const std::byte* const* observations, std::size_t step_count, double* out,
                      EmissionShifts& shifts) const;
  static constexpr std::size_t kEmissionPaddingVectors = 4;

  [[nodiscard]] const RowOps& get_ops() const { return ops_; }
  [[nodiscard]] const WeightRange& get_weight_range() const { return range_; }
  /// The number of sequences in a row.
  [[nodiscard]] std::size_t get_lane_count() const { return lane_count_; }
  /// The size of a row of states, in vectors and in doubles.
  [[nodiscard]] std::size_t get_vector_count() const { return layout_.state_vector_count; }
  [[nodiscard]] std::size_t get_row_size() const { return get_vector_count() * vector_size_; }
  [[nodiscard]] std::span<const std::uint32_t> get_state_positions() const {
    return layout_.state_positions;
  }

 private:
  void build_emission_table();
  void bind_transitions(Recurrence direction, Transitions& transitions) const;

  const Graph& graph_;
  const WeightRange& range_;
  const KernelSource& source_;
  /// The forward kernel, whose state positions are also those of the backward kernel.
  const Kernel& layout_;
  const RowOps& ops_;
  std::size_t vector_size_;
  std::size_t lane_count_;
  /// For a model that reads symbols, a row of `table_stride_` weights for each code.
  AlignedVector<double> emission_table_;
  std::size_t table_stride_ = 0;
  /// For the other models.
  RowMap<double> row_map_;
  std::optional<EmissionLoader<double>> emission_loader_;
  mutable std::array<std::once_flag, 2> transitions_flags_;
  mutable std::array<Transitions, 2> transitions_;
};

}  // namespace vitgen
