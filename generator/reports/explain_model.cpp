#include "generator/reports/explain_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "generator/backends/cpu/live_planner.hpp"
#include "generator/backends/cpu/plan.hpp"
#include "generator/emit/constant_data.hpp"
#include "generator/model/distribution_schema.hpp"
#include "runtime/core/density.hpp"
#include "runtime/cpu/emission_tables.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

std::string describe_arithmetic(const WeightedModel& costs, bool is_float64_requested) {
  if (costs.scale != 0) {
    return fmt::format(
        "32-bit fixed point, with 2^{} units per bit; uncertified results are recomputed in "
        "float64",
        std::ilogb(costs.scale));
  }
  if (is_float64_requested) return "float64, as asked";
  if (!costs.distribution.empty()) return "float64, as the densities may be of any size";
  return costs.code_count == 0 ? "float64, as the scores may be of any size"
                               : "float64, as no 32-bit fixed-point scale fits the model's values";
}

/// Returns a line about the emission stage, or an empty string if `distribution` is empty.
std::string describe_emission_stage(const Distribution& distribution, std::size_t lane_count) {
  if (distribution.empty()) return "";
  std::string text = fmt::format("Emissions: {}", get_name(distribution.type));
  if (distribution.type == DistributionType::gaussian_mixture)
    text += fmt::format(", {} components", distribution.component_count);
  if (is_gaussian(distribution.type))
    text += fmt::format(", {} covariance", get_name(distribution.covariance_type));
  return text +
         fmt::format("; {} steps in each vector, about {:.1f} cycles for each step.\n", lane_count,
                     estimate_emission_cycles(distribution) / static_cast<double>(lane_count));
}

std::string format_table_row(const PlanCandidate& candidate, bool is_selected) {
  return fmt::format("  {:<7}{:>5}{:>12.2f}{:>10.2f}{:>13.0f}{}\n", get_name(candidate.kind),
                     candidate.level, candidate.get_operations_per_symbol(),
                     candidate.get_cycles_per_symbol(), candidate.table_bytes,
                     is_selected ? "  chosen" : "");
}

/// Returns the minimum sequence count at which lanes is faster than rows. It may exceed the lane
/// count.
double compute_break_even_count(const PlanCandidate& lanes_candidate,
                                const PlanCandidate& rows_candidate) {
  return std::floor(lanes_candidate.cycles / rows_candidate.cycles) + 1;
}

std::string describe_kernel_choice(double break_even_count, double lane_count) {
  if (break_even_count > lane_count) {
    return fmt::format(
        "All input takes rows, as even {} sequences would gain little or nothing in lanes.\n",
        lane_count);
  }
  if (break_even_count <= 1)
    return "All input takes lanes, which beats rows even on one sequence.\n";
  return fmt::format(
      "Lanes runs {} sequences at once, and beats rows from {} on. "
      "So batches, and the chunks of a\n"
      "long sequence, take lanes; a few short sequences take rows.\n",
      lane_count, break_even_count);
}

const PlanCandidate& find_fastest_candidate(const std::vector<PlanCandidate>& candidates) {
  return *std::ranges::min_element(candidates, {}, &PlanCandidate::cycles);
}

}  // namespace

std::string explain_model(const Model& model, const EngineOptions& options) {
  const WeightedModel costs = create_weighted_model(model, options.use_float64);
  const Isa isa = options.runtime.get_effective_isa();
  const bool uses_live_kernel = should_use_live_kernel(costs, isa, options.level);
  const CpuTarget target{isa, get_initial_precision(costs.scale)};

  const auto create_candidates = [&](KernelKind kind) {
    return options.level ? std::vector{create_plan_candidate(costs, target, kind, *options.level)}
                         : create_plan_candidates(costs, target, kind);
  };
  const std::vector<PlanCandidate> lanes_candidates = create_candidates(KernelKind::lanes);
  const std::vector<PlanCandidate> rows_candidates = create_candidates(KernelKind::rows);
  if (find_fastest_candidate(lanes_candidates).cycles == kInfinity)
    check_table_size(find_fastest_candidate(rows_candidates));
  const double break_even_count =
      can_lanes_outperform(find_fastest_candidate(rows_candidates))
          ? compute_break_even_count(find_fastest_candidate(lanes_candidates),
                                     find_fastest_candidate(rows_candidates))
          : kInfinity;

  std::string structure;
  std::string table;
  const auto append_candidates = [&](const std::vector<PlanCandidate>& candidates, bool is_used) {
    const PlanCandidate& best = find_fastest_candidate(candidates);
    if (!best.structure.empty())
      structure += fmt::format("  {:<7}{}\n", get_name(best.kind), best.structure);
    for (const PlanCandidate& candidate : candidates)
      table += format_table_row(candidate, is_used && &candidate == &best);
  };
  append_candidates(lanes_candidates,
                    !uses_live_kernel && break_even_count <= target.get_lane_count());
  append_candidates(rows_candidates, !uses_live_kernel && break_even_count > 1);
  if (uses_live_kernel) append_candidates({plan_live_kernel(costs, isa, 0)}, true);

  return fmt::format(
      "{}\nArithmetic: {}.\n{}\nStructure found:\n{}\n"
      "Plans for {}, with their vector operations and estimated cycles for each symbol:\n"
      "  kernel level  operations    cycles  table bytes\n{}\n{}",
      describe_model_size(model),
      uses_live_kernel ? "float64, as the live kernel has no other"
                       : describe_arithmetic(costs, options.use_float64),
      describe_emission_stage(model.distribution.get_view(), target.get_lane_count()), structure,
      get_name(isa), table,
      uses_live_kernel ? "All input takes live, as few states matter at each step.\n"
                       : describe_kernel_choice(break_even_count, target.get_lane_count()));
}

}  // namespace vitgen
