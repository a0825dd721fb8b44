#pragma once

#include <cstdint>
#include <vector>

#include "generator/backends/cpu/planning_context.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {

/// Moves T out of a sum-product `plan` and into `kernel`, from which the runtime binds it to each
/// job. `costs` is the storage of T, and `edges` becomes that of Kernel::weight_edges.
template <class KernelPlan>
void move_weights_to_job(const PlanningContext& context, KernelPlan& plan,
                         AlignedVector<double>& costs, std::vector<std::uint32_t>& edges,
                         Kernel& kernel) {
  if (!context.arithmetic.is_sum_product()) return;
  plan.B = plan.T = {};
  kernel.weight_costs = costs;
  if (!context.arithmetic.is_symbolic()) return;
  for (double& cost : costs) {
    const bool is_edge = cost != 0 && cost != kInfinity;
    edges.push_back(is_edge ? static_cast<std::uint32_t>(cost) - 1 : kNoState);
    if (is_edge) cost = 0;
  }
  kernel.weight_edges = edges;
}

}  // namespace vitgen
