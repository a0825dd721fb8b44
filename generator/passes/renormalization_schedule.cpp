// After a renormalization, no cost exceeds the saturation cost C, a quarter of the 32-bit range.
// A step raises the maximum cost by at most `growth_per_step`, and a candidate sum exceeds a cost
// by at most C, so no overflow occurs if interval * growth_per_step <= 2 C. With clamping, a
// candidate is the sum of at most one cost, two edge weights and one emission, which is <= 4 C.
#include "generator/passes/renormalization_schedule.hpp"

#include <algorithm>
#include <vector>

namespace vitgen {
namespace {

constexpr std::uint32_t kMaxInterval = 64;
/// Renormalizing more often than this is slower than clamping at every step.
constexpr std::uint32_t kMinUnclampedInterval = 16;
constexpr std::uint32_t kMinInterval = 4;

std::uint32_t compute_max_interval(double headroom, double growth_per_step) {
  std::uint32_t interval = kMaxInterval;
  while (interval > 0 && interval * growth_per_step > headroom) interval /= 2;
  return interval;
}

}  // namespace

RenormalizationSchedule choose_renormalization_schedule(const WeightedModel& model,
                                                        const TransitionGraph& graph,
                                                        const Arithmetic& arithmetic) {
  if (!arithmetic.is_fixed_point()) return {};
  const double saturation_cost = arithmetic.get_saturation_cost();
  std::vector<double> max_emission_costs(model.state_count, 0);
  std::vector<std::uint32_t> emitted_code_counts(model.state_count, 0);
  // The best path's mean emission cost per step, assuming uniformly distributed symbols.
  double mean_step_cost = 0;
  for (Symbol code = 0; code < model.code_count; ++code) {
    double min_cost = 0;
    for (auto i = model.emission_offsets[code]; i < model.emission_offsets[code + 1]; ++i) {
      const double cost = model.emission_cost[i];
      max_emission_costs[model.emission_state[i]] =
          std::max(max_emission_costs[model.emission_state[i]], cost);
      ++emitted_code_counts[model.emission_state[i]];
      min_cost = i == model.emission_offsets[code] ? cost : std::min(min_cost, cost);
    }
    if (code < model.symbol_count)
      mean_step_cost += arithmetic.quantize_emission_cost(min_cost) / model.symbol_count;
  }

  double growth_per_step = 0;
  std::vector<double> min_incoming_costs;
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    const auto& edges = graph.incoming_edges[node];
    const State state = graph.states[node];
    const double min_incoming_cost =
        edges.empty() ? saturation_cost : std::ranges::min(edges, {}, &IncomingEdge::cost).cost;
    const double max_emission_cost =
        emitted_code_counts[state] < model.code_count
            ? saturation_cost
            : arithmetic.quantize_emission_cost(max_emission_costs[state]);
    growth_per_step = std::max(growth_per_step, min_incoming_cost + max_emission_cost);
    min_incoming_costs.push_back(min_incoming_cost);
  }
  const auto median =
      min_incoming_costs.begin() + static_cast<std::ptrdiff_t>((min_incoming_costs.size() - 1) / 2);
  std::ranges::nth_element(min_incoming_costs, median);

  // The best path should accumulate at most C / 3 per interval. The remaining range is for unlikely
  // input and for non-optimal states. Saturated results are lower bounds, recomputed in float64.
  const std::uint32_t preferred_interval =
      std::max(kMinInterval, compute_max_interval(saturation_cost / 3, mean_step_cost + *median));
  const std::uint32_t overflow_safe_interval =
      compute_max_interval(2 * saturation_cost, growth_per_step);
  if (overflow_safe_interval < std::min(preferred_interval, kMinUnclampedInterval))
    return {preferred_interval, true};
  return {std::min(preferred_interval, overflow_safe_interval), false};
}

}  // namespace vitgen
