#include "generator/backends/cpu/kernel_request.hpp"

#include "runtime/cpu/kernel_plans.hpp"
#include "runtime/support/assert.hpp"

namespace vitgen {

SpecializationRequest create_request(const PlanCandidate& candidate, const Kernel& kernel) {
  if (kernel.kind == KernelKind::live) {
    SpecializationRequest request = create_cpu_request("cpu/live_sparse.hpp", "run_live_kernel",
                                                       kernel.isa, kernel.precision, kernel.plan);
    request.templates.push_back(get_template_file("cpu/live.hpp"));
    return request;
  }
  const bool is_lanes_kernel = kernel.kind == KernelKind::lanes;
  SpecializationRequest request =
      create_cpu_request(is_lanes_kernel ? "cpu/lanes.hpp" : "cpu/rows.hpp",
                         is_lanes_kernel ? "run_lanes_kernel" : "run_rows_kernel", kernel.isa,
                         kernel.precision, kernel.plan, kernel.recurrence);
  request.unroll_budget = candidate.unrolling_budget;
  // A register-resident row needs constant indices. A longer row is faster as loops over tiles.
  request.max_trip_count = kernel.row_vector_count <= kernel::kMaxRegisterVectors
                               ? kernel::kMaxRegisterVectors
                           : is_lanes_kernel ? kernel::kMaxStoreBatchSize
                                             : 8;
  return request;
}

Fingerprint compute_topology_fingerprint(const Kernel& kernel) {
  VITGEN_ASSERT(kernel.recurrence != Recurrence::viterbi);
  Fingerprint result;
  const auto add_values = [&](auto... values) { (result.add_value(values), ...); };
  const auto add_tables = [&](auto... tables) {
    (result.add_value(tables.size).add_value(std::span(tables.data, tables.size)), ...);
  };
  if (kernel.kind == KernelKind::lanes) {
    const auto& plan = *static_cast<const kernel::BasicLanesPlan<double>*>(kernel.plan);
    add_values(plan.state_count, plan.vector_count, plan.store_batch_size);
    for (const auto& tiles : {plan.auxiliary_states, plan.tiles}) {
      for (const auto& [first_state, width, first_edge, remaining_edges] : tiles) {
        add_values(first_state, width, first_edge.source, first_edge.weight_index);
        add_tables(remaining_edges);
      }
    }
    return result;
  }
  const auto& plan = *static_cast<const kernel::BasicRowsPlan<double>*>(kernel.plan);
  add_values(plan.vector_count, plan.auxiliary_state_count, plan.supports_register_row);
  add_tables(plan.positions);
  for (const auto& segment : plan.segments) {
    add_values(segment.begin_vector, segment.end_vector, segment.width);
    add_tables(segment.diagonals, segment.broadcasts, segment.gathers,
               segment.from_auxiliary_states, segment.to_auxiliary_states);
  }
  return result;
}

}  // namespace vitgen
