#include "runtime/cpu/emission_stage.hpp"

#include <algorithm>
#include <array>

#include "runtime/cpu/simd/ops.hpp"
#include "runtime/support/aligned_memory.hpp"

namespace vitgen {

EmissionStage::EmissionStage(const Distribution& distribution, Isa isa)
    : tables_(distribution),
      lane_count_(get_vector_bytes(isa) / sizeof(double)),
      state_count_(distribution.get_state_count()),
      compute_function_(select_compute_function(isa)) {}

const double* EmissionStage::compute_buffered_costs(const double* const* lane_features,
                                                    std::size_t step_count) const {
  thread_local AlignedBuffer<double> buffer;
  buffer.reserve(step_count * state_count_ * lane_count_);
  compute_costs({lane_features, step_count, buffer.data()});
  return buffer.data();
}

void EmissionStage::compute_lane_rows(const double* const* lane_features, std::size_t step_count,
                                      std::span<const std::uint32_t> positions,
                                      std::size_t row_size, double* rows) const {
  const double* costs = compute_buffered_costs(lane_features, step_count);
  for (std::size_t step = 0; step < step_count; ++step, rows += row_size) {
    for (const std::size_t position : positions) {
      // Copies of a constant size are inlined.
      for (std::size_t lane = 0; position != kNoState && lane < lane_count_; lane += 2)
        __builtin_memcpy(rows + position * lane_count_ + lane, costs + lane, 2 * sizeof(double));
      costs += lane_count_;
    }
  }
}

void EmissionStage::compute_sequence_rows(const double* features, std::size_t step_count,
                                          std::span<const std::uint32_t> positions,
                                          std::size_t row_size, double* rows) const {
  // Each lane takes `lane_length` consecutive steps. The last lanes may overlap.
  const std::size_t lane_length = (step_count + lane_count_ - 1) / lane_count_;
  const auto get_first_step = [&](std::size_t lane) {
    return std::min(lane * lane_length, step_count - lane_length);
  };
  std::array<const double*, kMaxLaneCount> lane_features{};
  for (std::size_t lane = 0; lane < lane_count_; ++lane)
    lane_features[lane] = features + get_first_step(lane) * tables_.distribution.feature_count;
  const double* const costs = compute_buffered_costs(lane_features.data(), lane_length);

  for (std::size_t lane = 0; lane < lane_count_; ++lane) {
    const double* cost = costs + lane;
    double* row = rows + get_first_step(lane) * row_size;
    for (std::size_t step = 0; step < lane_length; ++step, row += row_size) {
      for (const std::size_t position : positions) {
        if (position != kNoState) row[position] = *cost;
        cost += lane_count_;
      }
    }
  }
}

}  // namespace vitgen
