#include "generator/backends/cpu/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "generator/backends/cpu/lanes_planner.hpp"
#include "generator/backends/cpu/live_planner.hpp"
#include "generator/backends/cpu/rows_planner.hpp"
#include "generator/backends/cpu/table_weights.hpp"
#include "runtime/support/assert.hpp"
#include "vitgen/cost_units.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

constexpr int kMaxLevel = 16;
/// Level 1 multiplies the size of T by the code count, so it is profitable only if both are small.
constexpr double kMaxLevelOneWeights = 1 << 15;

/// Returns a lower bound on the size of PT, excluding padding.
double estimate_min_table_bytes(const WeightedModel& model, const CpuTarget& target,
                                const TransitionGraph& graph, int level) {
  const double state_count = graph.size();
  const double weight_count = level < 2 ? state_count : state_count * state_count;
  return level == 0 ? 0
                    : count_codes_at_level(model, level) * weight_count * target.get_cost_bytes();
}

}  // namespace

PlanCandidate create_plan_candidate(const WeightedModel& model, const CpuTarget& target,
                                    KernelKind kind, int level) {
  if (kind == KernelKind::live) return plan_live_kernel(model, target.isa, level);
  if (level > 0 && model.code_count == 0) {
    throw Error("a model that reads per-step scores has no emission table and requires level 0");
  }
  const Semiring semiring = target.recurrence == Recurrence::viterbi ? Semiring::min_plus
                            : target.has_rebindable_weights ? Semiring::symbolic_sum_product
                                                            : Semiring::sum_product;
  VITGEN_ASSERT(semiring == Semiring::min_plus ||
                (level == 0 && target.precision == Precision::float64));
  const Arithmetic arithmetic(model, target.precision, semiring);
  PassPipeline pipeline(model, arithmetic);
  const TransitionGraph& graph = pipeline.get_reachable_graph();

  PlanCandidate candidate;
  candidate.table_bytes = estimate_min_table_bytes(model, target, graph, level);
  if (candidate.table_bytes <= kMaxTableBytes) {
    if (level > kMaxLevel) {
      throw Error(fmt::format("level {} exceeds the maximum level {}", level, kMaxLevel));
    }
    const PlanningContext context{model, target, level, arithmetic,
                                  choose_renormalization_schedule(model, graph, arithmetic)};
    candidate = kind == KernelKind::lanes ? plan_lanes_kernel(context, pipeline)
                                          : plan_rows_kernel(context, pipeline);
  }
  candidate.kind = kind;
  candidate.target = target;
  candidate.level = level;
  if (candidate.table_bytes > kMaxTableBytes) candidate.cycles = kInfinity;
  return candidate;
}

std::vector<PlanCandidate> create_plan_candidates(const WeightedModel& model,
                                                  const CpuTarget& target, KernelKind kind) {
  std::vector<PlanCandidate> candidates{create_plan_candidate(model, target, kind, 0)};
  const double weight_count = static_cast<double>(candidates.front().edge_count) * model.code_count;
  if (kind != KernelKind::live && model.code_count != 0 && weight_count <= kMaxLevelOneWeights) {
    candidates.push_back(create_plan_candidate(model, target, kind, 1));
  }
  return candidates;
}

PlanCandidate choose_plan_candidate(const WeightedModel& model, const CpuTarget& target,
                                    KernelKind kind, std::optional<int> level) {
  if (level) return create_plan_candidate(model, target, kind, *level);
  return std::ranges::min(create_plan_candidates(model, target, kind), {}, &PlanCandidate::cycles);
}

void check_table_size(const PlanCandidate& candidate) {
  if (candidate.table_bytes <= kMaxTableBytes) return;
  throw Error(
      fmt::format("level {} needs {:.3g} GB of tables for this model, above the {:.3g} GB limit; "
                  "choose a lower level",
                  candidate.level, candidate.table_bytes / 1e9, kMaxTableBytes / 1e9));
}

}  // namespace vitgen
