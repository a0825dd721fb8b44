#include "runtime/cpu/emission_loader.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "runtime/core/observation_codes.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kCachedBytes = 24 << 10;
constexpr std::size_t kMinStepCount = 4;
/// A table of at most this size is stored densely, regardless of its sparsity.
constexpr std::size_t kSmallTableBytes = 4 << 20;

}  // namespace

template <class Cost>
EmissionLoader<Cost>::EmissionLoader(const Graph& graph, const Kernel& kernel,
                                     const RowMap<Cost>& map, std::uint32_t sequence_count)
    : graph_(graph),
      ops_(get_simd_ops<Cost>(kernel.isa, kernel.kind)),
      sequence_count_(sequence_count),
      vector_count_(kernel.state_vector_count),
      costs_per_row_(map.zero_costs.size() * sequence_count),
      state_positions_(kernel.state_positions) {
  const std::size_t row_bytes = std::size_t{vector_count_} * get_vector_bytes(kernel.isa);
  max_step_count_ = static_cast<std::uint32_t>(
      std::clamp<std::size_t>(kCachedBytes / row_bytes, kMinStepCount, kMaxKernelSteps));
  if (!graph.distribution.empty()) {
    const std::size_t lane_count =
        emission_stage_.emplace(graph.distribution, kernel.isa).get_lane_count();
    // The stage evaluates whole tiles, in which the rows kernel needs one step for each lane.
    const auto tile_step_count =
        static_cast<std::uint32_t>(kernel::kEmissionTileSize * lane_count / sequence_count);
    max_step_count_ = std::max(max_step_count_ / tile_step_count, 1U) * tile_step_count;
    has_stage_layout_ = sequence_count > 1 && map.zero_costs.size() == graph.state_count &&
                        std::ranges::is_sorted(state_positions_) &&
                        state_positions_.back() != kNoState;
  }
  if (graph.code_count == 0) {
    if (!emission_stage_) build_score_runs(kernel);
    for (std::uint32_t position = 0; position < map.zero_costs.size(); ++position) {
      if (map.zero_costs[position] != 0) padding_positions_.push_back(position);
    }
    return;
  }
  for (const Cost position_cost : map.zero_costs)
    default_row_.insert(default_row_.end(), sequence_count,
                        position_cost == 0 ? kImpossibleCost<Cost> : 0);
  build_emission_tables(kernel);
}

template <class Cost>
void EmissionLoader<Cost>::build_score_runs(const Kernel& kernel) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> position_columns;
  for (State state = 0; state < graph_.state_count; ++state) {
    if (kernel.state_positions[state] != kNoState)
      position_columns.emplace_back(kernel.state_positions[state], graph_.score_column[state]);
  }
  std::sort(position_columns.begin(), position_columns.end());
  for (const auto& [position, column] : position_columns) {
    if (!runs_.empty() && runs_.back().position + runs_.back().state_count == position) {
      ScoreRun& run = runs_.back();
      if (run.state_count == 1) run.shares_column = column == run.column;
      if (column == run.column + (run.shares_column ? 0 : run.state_count)) {
        ++run.state_count;
        continue;
      }
    }
    runs_.push_back({position, 1, column, false});
  }
  has_identity_columns_ = runs_.size() == 1 && !runs_.front().shares_column &&
                          runs_.front().state_count == graph_.column_count;
}

template <class Cost>
void EmissionLoader<Cost>::build_emission_tables(const Kernel& kernel) {
  const std::size_t stride = round_up(vector_count_, 4);
  const std::size_t cell_count = stride * graph_.code_count;
  if (kernel.kind == KernelKind::lanes && (cell_count * sizeof(Cost) <= kSmallTableBytes ||
                                           cell_count <= 8 * graph_.emission_cost.size())) {
    dense_stride_ = stride;
    dense_costs_.assign(cell_count, kImpossibleCost<Cost>);
  }

  entry_offsets_.push_back(0);
  for (Symbol code = 0; code < graph_.code_count; ++code) {
    for_each_emission<Cost>(graph_, kernel.state_positions, code,
                            [&](std::uint32_t position, Cost cost) {
                              if (dense_stride_ != 0) {
                                dense_costs_[code * dense_stride_ + position] = cost;
                              } else {
                                entries_.push_back({position * sequence_count_, cost});
                              }
                            });
    entry_offsets_.push_back(static_cast<std::uint32_t>(entries_.size()));
  }
}

template <class Cost>
template <class Stride>
void EmissionLoader<Cost>::convert_score_row(const double* __restrict scores, Cost* __restrict row,
                                             Stride cost_stride) const {
  for (const ScoreRun& run : runs_) {
    Cost* const costs = row + std::size_t{run.position} * cost_stride;
    const double* const column = scores + run.column;
    const auto first_cost = costs[0] = static_cast<Cost>(*column * kBitsPerScore);
    if (run.state_count == 1) continue;
    if (run.shares_column) {
      for (std::size_t i = 0; i < run.state_count; ++i) costs[i * cost_stride] = first_cost;
    } else {
      for (std::size_t i = 0; i < run.state_count; ++i)
        costs[i * cost_stride] = static_cast<Cost>(column[i] * kBitsPerScore);
    }
  }
  for (const std::size_t position : padding_positions_) row[position * cost_stride] = 0;
}

template <class Cost>
void EmissionLoader<Cost>::load_from_scores(const std::byte* const* observations,
                                            std::uint32_t active_count, std::size_t first_step,
                                            std::uint32_t step_count, Cost* out) const {
  const std::size_t step_bytes = graph_.get_step_bytes();
  std::array<const std::byte*, kMaxLaneCount> lane_pointers{};
  for (std::uint32_t lane = 0; lane < sequence_count_; ++lane)
    lane_pointers[lane] = observations[lane < active_count ? lane : 0];
  if (has_identity_columns_ && sequence_count_ > 1) {
    ops_.convert_scores(lane_pointers.data(), first_step * step_bytes, step_count, vector_count_,
                        out);
    return;
  }
  for (std::size_t step = first_step; step < first_step + step_count;
       ++step, out += costs_per_row_) {
    for (std::uint32_t lane = 0; lane < sequence_count_; ++lane) {
      const auto* const scores =
          reinterpret_cast<const double*>(lane_pointers[lane] + step * step_bytes);
      if (sequence_count_ == 1) {
        convert_score_row(scores, out, std::integral_constant<std::size_t, 1>());
      } else {
        convert_score_row(scores, out + lane, std::size_t{sequence_count_});
      }
    }
  }
}

template <class Cost>
void EmissionLoader<Cost>::load_from_features(const std::byte* const* observations,
                                              std::uint32_t active_count, std::size_t first_step,
                                              std::uint32_t step_count, double* out) const {
  std::array<const double*, kMaxLaneCount> lane_features{};
  for (std::uint32_t lane = 0; lane < sequence_count_; ++lane) {
    lane_features[lane] =
        reinterpret_cast<const double*>(observations[lane < active_count ? lane : 0]) +
        first_step * graph_.column_count;
  }
  if (has_stage_layout_) {
    emission_stage_->compute_costs({lane_features.data(), step_count, out});
  } else if (sequence_count_ > 1) {
    emission_stage_->compute_lane_rows(lane_features.data(), step_count, state_positions_,
                                       costs_per_row_, out);
  } else {
    emission_stage_->compute_sequence_rows(lane_features[0], step_count, state_positions_,
                                           costs_per_row_, out);
  }
  for (const std::size_t position : padding_positions_) {
    for (std::size_t step = 0; step < step_count; ++step)
      std::fill_n(out + step * costs_per_row_ + position * sequence_count_, sequence_count_, 0);
  }
}

template <class Cost>
void EmissionLoader<Cost>::load_emissions(const std::byte* const* observations,
                                          std::uint32_t active_count, std::size_t first_step,
                                          std::uint32_t step_count, const void* codes,
                                          Cost* out) const {
  if constexpr (std::is_same_v<Cost, double>) {
    if (emission_stage_) {
      load_from_features(observations, active_count, first_step, step_count, out);
      return;
    }
  }
  if (graph_.code_count == 0) {
    load_from_scores(observations, active_count, first_step, step_count, out);
    return;
  }
  if (dense_stride_ != 0) {
    ops_.gather_emission_rows(dense_costs_.data(), dense_stride_, codes, step_count, vector_count_,
                              out);
    return;
  }
  const std::size_t step_bytes = graph_.get_step_bytes();
  for (std::size_t step = first_step; step < first_step + step_count;
       ++step, out += costs_per_row_) {
    std::memcpy(out, default_row_.data(), costs_per_row_ * sizeof(Cost));
    for (std::uint32_t lane = 0; lane < active_count; ++lane) {
      const Symbol code = load_observation_code(observations[lane], step_bytes, step);
      const EmissionEntry* const entries_end = entries_.data() + entry_offsets_[code + 1];
      for (const EmissionEntry* entry = entries_.data() + entry_offsets_[code];
           entry != entries_end; ++entry) {
        out[entry->offset + lane] = entry->cost;
      }
    }
  }
}

template class EmissionLoader<std::uint32_t>;
template class EmissionLoader<double>;

}  // namespace vitgen
