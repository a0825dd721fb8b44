#include "generator/emit/kernel_selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "generator/backends/cpu/live_planner.hpp"
#include "runtime/forward_backward/scalar_model.hpp"
#include "vitgen/cost_units.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

/// A plan with PT and PB is preferred up to this ratio of its time to that of the fastest plan.
constexpr double kMaxFoldedSlowdown = 1.1;
/// As source literals, tables take about three times their size, and far more compiler memory.
constexpr double kMaxEmittedTableBytes = 256e6;

SelectedKernel select_default_level(const WeightedModel& model, const CpuTarget& target,
                                    KernelKind kind) {
  std::vector<PlanCandidate> candidates = create_plan_candidates(model, target, kind);
  PlanCandidate unfolded = std::move(candidates.front());
  candidates.erase(candidates.begin());
  if (model.code_count == 0) return {std::move(unfolded), "scores come at run time"};
  if (candidates.empty()) return {std::move(unfolded), "PT would outgrow the cache"};
  PlanCandidate folded = std::ranges::min(candidates, {}, &PlanCandidate::cycles);
  double slowdown = folded.cycles / unfolded.cycles;
  // The cycle estimate assumes that loads hide operations. That is rarely true, so also compare the
  // operation counts.
  if (slowdown >= 1)
    slowdown = std::max(slowdown, folded.operation_count / unfolded.operation_count);
  if (slowdown <= kMaxFoldedSlowdown) return {std::move(folded)};
  std::string reason =
      fmt::format("level {} would take {:.2f} times as long", folded.level, slowdown);
  return {std::move(unfolded), std::move(reason)};
}

SelectedKernel select_kernel(const WeightedModel& model, const CpuTarget& target, KernelKind kind,
                             const GenerateOptions& options) {
  if (target.precision == Precision::float64 && model.scale != 0) {
    return {create_plan_candidate(model, target, kind, 0),
            "it only recomputes the results that fixed32 cannot certify"};
  }
  if (!options.level) return select_default_level(model, target, kind);
  return {create_plan_candidate(model, target, kind, *options.level)};
}

void add_sum_product_kernels(const WeightedModel& model, Isa isa, const GenerateOptions& options,
                             std::vector<SelectedKernel>& kernels) {
  const auto plan_kernel = [&](KernelKind kind, Recurrence direction) {
    return create_plan_candidate(model, {isa, Precision::float64, direction}, kind, 0);
  };
  const PlanCandidate rows = plan_kernel(KernelKind::rows, Recurrence::forward);
  const double lanes_cycles =
      can_lanes_outperform(rows)
          ? plan_kernel(KernelKind::lanes, Recurrence::forward).get_cycles_per_symbol()
          : kInfinity;
  // For a large vocabulary, the runtime's scalar recurrence is faster than either kernel.
  if (std::min(rows.cycles, lanes_cycles) > estimate_scalar_step_cycles(model.get_graph())) return;
  for (const Recurrence direction : options.sum_product_directions) {
    if (lanes_cycles < rows.cycles) kernels.push_back({plan_kernel(KernelKind::lanes, direction)});
    kernels.push_back({plan_kernel(KernelKind::rows, direction)});
  }
}

}  // namespace

std::string_view get_variant_name(const CpuTarget& target) {
  return target.recurrence == Recurrence::viterbi ? get_name(target.precision)
                                                  : get_name(target.recurrence);
}

std::vector<SelectedKernel> select_kernels(const WeightedModel& model,
                                           const GenerateOptions& options) {
  std::vector<SelectedKernel> kernels;
  for (const Precision precision : {Precision::fixed32, Precision::float64}) {
    if (precision == Precision::fixed32 && model.scale == 0) continue;
    for (const Isa isa : options.isas) {
      if (should_use_live_kernel(model, isa, options.level)) {
        if (precision == Precision::float64)
          kernels.push_back({plan_live_kernel(model, isa, 0), "it skips what PT would hold"});
        continue;
      }
      SelectedKernel rows_kernel =
          select_kernel(model, {isa, precision}, KernelKind::rows, options);
      check_table_size(rows_kernel.candidate);
      if (can_lanes_outperform(rows_kernel.candidate)) {
        SelectedKernel lanes_kernel =
            select_kernel(model, {isa, precision}, KernelKind::lanes, options);
        if (lanes_kernel.candidate.get_cycles_per_symbol() < rows_kernel.candidate.cycles)
          kernels.push_back(std::move(lanes_kernel));
      }
      kernels.push_back(std::move(rows_kernel));
    }
  }
  for (const Isa isa : options.isas) {
    if (!options.sum_product_directions.empty())
      add_sum_product_kernels(model, isa, options, kernels);
  }
  for (const SelectedKernel& kernel : kernels) {
    if (kernel.candidate.table_bytes <= kMaxEmittedTableBytes) continue;
    throw Error(fmt::format(
        "level {} needs {:.3g} MB of tables for this model, "
        "above the {:.3g} MB source limit; choose a lower level, or use vitgen decode",
        kernel.candidate.level, kernel.candidate.table_bytes / 1e6, kMaxEmittedTableBytes / 1e6));
  }
  return kernels;
}

std::string describe_selection(const std::vector<SelectedKernel>& kernels) {
  std::string text = "kernel  for     variant  level  vector operations a symbol\n";
  for (const auto& [candidate, reason] : kernels) {
    const std::string line = fmt::format(
        "{:<8}{:<8}{:<9}{:<7}{:<9.5g}", get_name(candidate.kind), get_name(candidate.target.isa),
        get_variant_name(candidate.target), candidate.level, candidate.get_operations_per_symbol());
    text += reason.empty() ? line.substr(0, line.find_last_not_of(' ') + 1) + "\n"
                           : fmt::format("{} level 0, as {}\n", line, reason);
  }
  for (const auto& [candidate, reason] : kernels) {
    if (candidate.target.isa != kernels.front().candidate.target.isa) break;
    text +=
        fmt::format("\n{} {} for {}: {}.", get_variant_name(candidate.target),
                    get_name(candidate.kind), get_name(candidate.target.isa), candidate.structure);
  }
  return text;
}

}  // namespace vitgen
