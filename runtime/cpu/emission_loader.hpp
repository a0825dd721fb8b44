#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/cpu/emission_stage.hpp"
#include "runtime/cpu/simd/ops.hpp"

namespace vitgen {

/// Produces the rows of emission costs for a kernel that has no emission table, from per-step
/// scores, from the model's distribution or from its sparse emissions.
template <class Cost>
class EmissionLoader {
 public:
  EmissionLoader(const Graph& graph, const Kernel& kernel, const RowMap<Cost>& map,
                 std::uint32_t sequence_count);

  /// The maximum `step_count` of one `load_emissions` call, so that its rows fit in the cache.
  [[nodiscard]] std::uint32_t get_max_step_count() const { return max_step_count_; }

  /// Writes to `out` one row for each of `step_count` steps from `first_step`, for the first
  /// `active_count` sequences. `codes` is the output of SimdOps::load_codes for those steps.
  void load_emissions(const std::byte* const* observations, std::uint32_t active_count,
                      std::size_t first_step, std::uint32_t step_count, const void* codes,
                      Cost* out) const;

 private:
  struct EmissionEntry {
    /// The index in a row of the state's cost for the first sequence.
    std::uint32_t offset;
    Cost cost;
  };
  /// States at consecutive positions that read one score column if `shares_column`, and otherwise
  /// consecutive columns.
  struct ScoreRun {
    std::uint32_t position;
    std::uint32_t state_count;
    std::uint32_t column;
    bool shares_column;
  };

  void build_score_runs(const Kernel& kernel);
  void build_emission_tables(const Kernel& kernel);
  /// Converts one step of one sequence. Consecutive positions are `cost_stride` elements apart.
  template <class Stride>
  void convert_score_row(const double* scores, Cost* row, Stride cost_stride) const;
  void load_from_scores(const std::byte* const* observations, std::uint32_t active_count,
                        std::size_t first_step, std::uint32_t step_count, Cost* out) const;
  void load_from_features(const std::byte* const* observations, std::uint32_t active_count,
                          std::size_t first_step, std::uint32_t step_count, double* out) const;

  const Graph& graph_;
  const SimdOps<Cost>& ops_;
  std::uint32_t sequence_count_;
  std::uint32_t vector_count_;
  std::size_t costs_per_row_;
  std::uint32_t max_step_count_;
  /// A row in which every state is impossible. Padding has cost 0, so that sums cannot overflow.
  AlignedVector<Cost> default_row_;
  std::vector<ScoreRun> runs_;
  /// The positions that hold no state.
  std::vector<std::uint32_t> padding_positions_;
  /// The state at position i reads score column i, and every column is read.
  bool has_identity_columns_ = false;
  std::optional<EmissionStage> emission_stage_;
  std::span<const std::uint32_t> state_positions_;
  /// The kernel is `lanes` and state i is at position i, which is the layout of the stage's output.
  bool has_stage_layout_ = false;
  /// Either a list of entries for each code or, if the table is small or mostly non-empty, a row of
  /// `dense_stride_` costs for each code.
  std::vector<std::uint32_t> entry_offsets_;
  std::vector<EmissionEntry> entries_;
  AlignedVector<Cost> dense_costs_;
  std::size_t dense_stride_ = 0;
};

}  // namespace vitgen
