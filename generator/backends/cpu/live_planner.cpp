#include "generator/backends/cpu/live_planner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <cmath>
#include <numeric>

#include "generator/backends/cpu/live_dominance.hpp"
#include "runtime/cpu/kernel_plans.hpp"
#include "runtime/support/aligned_memory.hpp"
#include "vitgen/cost_units.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

/// The run index table takes half a byte per pair of states.
constexpr std::uint32_t kMaxStates = 8192;
constexpr double kMaxDenseEmissionBytes = 32 << 20;
/// With at most this many codes and dense emissions, the other kernels' tables fit in the cache and
/// pruning skips little work.
constexpr std::uint32_t kSmallAlphabetCodeCount = 64;
/// The required estimated speedup: real input is more ambiguous than input sampled from the model.
constexpr double kMinLiveSpeedup = 1.15;
constexpr std::size_t kHighIndegreeThreshold = 32;
constexpr std::size_t kMaxSamples = 64;
/// Limits the sample count, as each sample takes one pass over the edges.
constexpr std::size_t kMaxSamplingOperations = std::size_t{1} << 20;

/// Mean counts per step.
struct StepWorkload {
  double emitter_count = 0;
  double survivor_count = 0;
  /// The number of target runs in which the surviving states have edges.
  double run_count = 0;
};

/// Returns `sample_count` symbols at evenly spaced quantiles of the symbol distribution, assuming
/// that all states are equally likely.
std::vector<Symbol> sample_symbol_quantiles(const WeightedModel& costs, std::size_t sample_count) {
  std::vector<double> cumulative(costs.symbol_count);
  double total = 0;
  for (Symbol symbol = 0; symbol < costs.symbol_count; ++symbol) {
    for (auto emission_index = costs.emission_offsets[symbol];
         emission_index < costs.emission_offsets[symbol + 1]; ++emission_index) {
      total += std::exp2(-costs.emission_cost[emission_index]);
    }
    cumulative[symbol] = total;
  }
  std::vector<Symbol> result;
  for (std::size_t i = 0; i < sample_count; ++i) {
    const double quantile = (static_cast<double>(i) + 0.5) / static_cast<double>(sample_count);
    result.push_back(std::ranges::lower_bound(cumulative, total * quantile) - cumulative.begin());
  }
  return result;
}

/// Returns, for each source state, the number of target runs in which it has an edge.
std::vector<std::size_t> count_runs(const WeightedModel& costs) {
  std::vector<std::size_t> run_counts(costs.state_count);
  std::vector<State> last_run_indices(costs.state_count, kNoState);
  costs.for_each_edge([&](State from, State to, double /*cost*/) {
    if (last_run_indices[from] != to / kernel::kLiveRunLength) ++run_counts[from];
    last_run_indices[from] = to / kernel::kLiveRunLength;
  });
  return run_counts;
}

StepWorkload estimate_workload(const WeightedModel& costs,
                               const std::vector<std::size_t>& run_counts) {
  const DominanceFinder finder(costs);
  const std::size_t sample_count = std::clamp(kMaxSamplingOperations / (costs.edge_cost.size() + 1),
                                              std::size_t{4}, kMaxSamples);
  const double sample_weight = 1 / static_cast<double>(sample_count);
  const auto get_entry_cost = [&](std::uint32_t emission_index) {
    return costs.emission_cost[emission_index] +
           finder.get_min_incoming_costs()[costs.emission_state[emission_index]];
  };

  StepWorkload workload;
  for (const Symbol symbol : sample_symbol_quantiles(costs, sample_count)) {
    const auto first = costs.emission_offsets[symbol];
    const auto last = costs.emission_offsets[symbol + 1];
    if (first == last) continue;
    auto best_index = first;
    for (auto emission_index = first; emission_index < last; ++emission_index)
      best_index =
          get_entry_cost(emission_index) < get_entry_cost(best_index) ? emission_index : best_index;
    const std::vector<double> gaps = finder.compute_gaps(costs.emission_state[best_index]);
    for (auto emission_index = first; emission_index < last; ++emission_index) {
      const State state = costs.emission_state[emission_index];
      workload.emitter_count += sample_weight;
      if (emission_index != best_index &&
          get_entry_cost(emission_index) > get_entry_cost(best_index) + gaps[state])
        continue;
      workload.survivor_count += sample_weight;
      workload.run_count += sample_weight * static_cast<double>(run_counts[state]);
    }
  }
  return workload;
}

bool supports_model(const WeightedModel& model, int level) {
  return level == 0 && model.code_count != 0 && model.state_count <= kMaxStates;
}

/// Returns whether a transition probability times an emission probability can exceed 1 by more than
/// rounding error. The kernel stores costs relative to the best state, so a state whose cost keeps
/// decreasing would eventually make the other states' step costs vanish in rounding.
bool has_negative_step_cost(const WeightedModel& model) {
  constexpr double kRoundingTolerance = 0.01;
  const std::vector<double> min_incoming_costs = model.compute_min_incoming_costs();
  for (std::size_t i = 0; i < model.emission_offsets[model.symbol_count]; ++i) {
    if (min_incoming_costs[model.emission_state[i]] + model.emission_cost[i] < -kRoundingTolerance)
      return true;
  }
  return false;
}

}  // namespace

bool should_use_live_kernel(const WeightedModel& model, Isa isa, std::optional<int> level) {
  const bool is_sparse =
      2 * model.emission_cost.size() < std::size_t{model.state_count} * model.code_count;
  if (!supports_model(model, level.value_or(0)) ||
      !(is_sparse || model.code_count > kSmallAlphabetCodeCount))
    return false;
  if (has_negative_step_cost(model)) return false;
  const double live_cycles = kMinLiveSpeedup * plan_live_kernel(model, isa, 0).cycles;
  const CpuTarget target{isa, get_initial_precision(model.scale)};
  // Planning the other kernels is slow for a large model, so first compare with an upper bound
  // (every state and edge processed individually) and a lower bound (only the states).
  const double state_vector_count =
      static_cast<double>(model.state_count) / target.get_lane_count();
  const double edge_vector_count =
      static_cast<double>(model.edge_cost.size()) / target.get_lane_count();
  if (live_cycles > 10 + 4 * edge_vector_count + 8 * state_vector_count) return false;
  if (live_cycles < 3 * state_vector_count) return true;
  const PlanCandidate lanes_candidate =
      choose_plan_candidate(model, target, KernelKind::lanes, level);
  if (live_cycles >= lanes_candidate.get_cycles_per_symbol()) return false;
  // At a high mean in-degree, rows is barely faster than lanes and is the slowest to plan.
  if (lanes_candidate.edge_count > kHighIndegreeThreshold * lanes_candidate.state_count)
    return true;
  // Rows processes about as many edges as lanes after factoring, at >= 2 operations per vector.
  return live_cycles <
             0.5 * static_cast<double>(lanes_candidate.edge_count) / target.get_lane_count() ||
         live_cycles < choose_plan_candidate(model, target, KernelKind::rows, level).cycles;
}

PlanCandidate plan_live_kernel(const WeightedModel& model, Isa isa, int level) {
  if (!supports_model(model, level)) {
    throw Error(
        fmt::format("the live kernel requires level 0 and a symbol model with at most {} states; "
                    "choose another kernel",
                    kMaxStates));
  }
  const std::vector<std::size_t> run_counts = count_runs(model);
  const StepWorkload workload = estimate_workload(model, run_counts);
  const auto row_width = static_cast<double>(round_up(model.state_count, kernel::kLiveRunLength));
  const double row_bytes = row_width * sizeof(double);
  const double vector_count = row_bytes / get_vector_bytes(isa);
  const bool is_dense = model.state_count <= kernel::kLiveMaxDenseStates &&
                        row_bytes * model.code_count <= kMaxDenseEmissionBytes;

  PlanCandidate candidate;
  candidate.kind = KernelKind::live;
  candidate.target = {isa, Precision::float64};
  candidate.edge_count = model.edge_cost.size();
  candidate.structure =
      fmt::format("about {:.1f} states emit a symbol, and {:.1f} are not dominated",
                  workload.emitter_count, workload.survivor_count);
  if (is_dense) {
    const double other_survivor_count = std::max(workload.survivor_count - 1, 0.0);
    candidate.operation_count = vector_count * (7 + 2 * other_survivor_count);
    candidate.cycles = 14 + 5 * vector_count + other_survivor_count * (5 + 0.8 * vector_count);
    candidate.table_bytes = row_bytes * (2.0 * model.state_count + model.code_count);
  } else {
    const double push_operations =
        workload.run_count * vector_count * kernel::kLiveRunLength / row_width;
    const double pull_operations = workload.emitter_count * workload.survivor_count;
    candidate.operation_count =
        3 * workload.emitter_count + 2 * std::min(push_operations, pull_operations);
    candidate.cycles = 50 + 8 * workload.emitter_count + 4 * workload.survivor_count +
                       std::min(vector_count + 12 * workload.survivor_count + 1.5 * push_operations,
                                2.5 * pull_operations);
    candidate.table_bytes = 68 * std::accumulate(run_counts.begin(), run_counts.end(), 0.0) +
                            row_width * model.state_count / 2 +
                            12 * static_cast<double>(model.emission_cost.size());
  }
  candidate.build_plan = [&model, is_dense, isa, cycles = candidate.cycles] {
    Plan plan = build_live_plan(model, is_dense);
    plan.kernel.isa = isa;
    plan.kernel.cycles_per_step = cycles;
    return plan;
  };
  return candidate;
}

}  // namespace vitgen
