// Every edge must be in exactly one term of a kernel's tables. Only min-plus forgives a duplicate.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "generator/backends/cpu/plan.hpp"
#include "generator/backends/cpu/segments.hpp"
#include "runtime/cpu/simd/ops.hpp"
#include "runtime/forward_backward/row_ops.hpp"
#include "tests/support/random_model.hpp"

namespace vitgen::test {
namespace {

using EdgeWeights = std::map<std::pair<State, State>, double>;

/// Returns the matrix that `kernel` multiplies by, from one step on each unit row.
EdgeWeights measure_matrix(const Kernel& kernel, const WeightedModel& model) {
  std::vector<double> weights;
  for (std::size_t i = 0; i < kernel.weight_costs.size(); ++i) {
    const bool is_edge = !kernel.weight_edges.empty() && kernel.weight_edges[i] != kNoState;
    weights.push_back(
        std::exp2(is_edge ? -model.edge_cost[kernel.weight_edges[i]] : -kernel.weight_costs[i]));
  }
  const std::size_t vector_size = get_vector_bytes(kernel.isa) / sizeof(double);
  const std::size_t stride = kernel.kind == KernelKind::lanes ? vector_size : 1;
  const AlignedVector<double> emissions(kernel.row_vector_count * vector_size, 1);
  AlignedVector<double> row(emissions.size());
  AlignedVector<double> sums(emissions.size());
  AlignedVector<double> scratch(kernel.scratch_vector_count * vector_size);
  EdgeWeights matrix;
  for (State source = 0; source < model.state_count; ++source) {
    if (kernel.state_positions[source] == kNoState) continue;
    AlignedVector<double> unit_row(emissions.size());
    unit_row[kernel.state_positions[source] * stride] = 1;
    const KernelJob job{
        unit_row.data(), row.data(), scratch.data(), nullptr, emissions.data(), 1, 0, 0, 1,
        weights.data(),  sums.data()};
    get_row_ops(kernel.isa, kernel.kind).run_generic_kernel(kernel.plan, &job);
    for (State target = 0; target < model.state_count; ++target) {
      const std::uint32_t position = kernel.state_positions[target];
      if (position != kNoState && row[position * stride] != 0)
        matrix[kernel.recurrence == Recurrence::forward ? std::pair(source, target)
                                                        : std::pair(target, source)] =
            row[position * stride];
    }
  }
  return matrix;
}

/// Returns the number of auxiliary states of the plan.
std::size_t expect_kernel_has_model_matrix(const WeightedModel& model, const CpuTarget& target,
                                           KernelKind kind) {
  SCOPED_TRACE(testing::Message() << get_name(kind) << ' ' << get_name(target.isa) << ' '
                                  << get_name(target.recurrence) << " rebindable "
                                  << target.has_rebindable_weights);
  const PlanCandidate candidate = create_plan_candidate(model, target, kind, 0);
  const Plan plan = candidate.build_plan();
  EdgeWeights matrix = measure_matrix(plan.kernel, model);
  double max_error = 0;
  model.for_each_edge([&](State from, State to, double cost) {
    if (plan.kernel.state_positions[from] == kNoState) return;
    const auto node = matrix.extract({from, to});
    if (cost < 900)
      max_error = std::max(max_error, std::abs(((node ? node.mapped() : 0) * std::exp2(cost)) - 1));
  });
  EXPECT_LT(max_error, 1e-12);
  EXPECT_EQ(matrix.size(), 0) << "the kernel has edges that the model lacks";
  return candidate.auxiliary_state_count;
}

std::size_t expect_all_kernels_have_model_matrix(const Model& model, Isa isa) {
  const WeightedModel costs = create_weighted_model(model, true);
  std::size_t auxiliary_state_count = 0;
  for (const KernelKind kind : {KernelKind::lanes, KernelKind::rows}) {
    for (const Recurrence direction : {Recurrence::forward, Recurrence::backward}) {
      for (const bool is_rebindable : {false, true})
        auxiliary_state_count += expect_kernel_has_model_matrix(
            costs, {isa, Precision::float64, direction, is_rebindable}, kind);
    }
  }
  return auxiliary_state_count;
}

TEST(EdgeTerms, SumProductKernelsMultiplyByTheTransitionMatrixForEveryShape) {
  std::size_t case_index = 0;
  std::size_t auxiliary_state_count = 0;
  for (const ModelParameters& parameters : create_parameter_sets({2, 11, 70}, 31)) {
    SCOPED_TRACE(parameters);
    const Isa isa = get_supported_isas()[case_index++ % get_supported_isas().size()];
    auxiliary_state_count +=
        expect_all_kernels_have_model_matrix(create_random_model(parameters), isa);
  }
  EXPECT_GT(auxiliary_state_count, 0);
}

TEST(EdgeTerms, SelfLoopsKeepOnlyTheirResidualBesideARankOneBlock) {
  Model model = create_random_model({.state_count = 70});
  for (Model::Edge& edge : model.edges) edge.probability = edge.from == edge.to ? 0.31 : 0.01;
  for (const Isa isa : get_supported_isas())
    EXPECT_EQ(expect_all_kernels_have_model_matrix(model, isa), 4);
}

TEST(EdgeTerms, MinPlusSegmentsHoldEachEdgeOnce) {
  for (const ModelParameters& parameters : create_parameter_sets({11, 70}, 32)) {
    SCOPED_TRACE(parameters);
    const WeightedModel model = create_weighted_model(create_random_model(parameters), true);
    const Arithmetic arithmetic(model, Precision::float64);
    const TransitionGraph graph =
        PassPipeline(model, arithmetic)
            .run_passes({.factoring = Factoring::rank_one_and_high_indegree});
    for (const std::uint32_t lane_count : {4U, 16U}) {
      std::size_t slot_count = 0;
      for (const SegmentLayout& segment :
           find_segments(graph, arithmetic, lane_count, {1, 0.7, 6})) {
        for (const TermWeights& weights : segment.weights)
          slot_count += std::ranges::count_if(
              weights.slots, [](const WeightSlot& slot) { return slot.from != kNoState; });
      }
      EXPECT_EQ(slot_count, graph.count_edges());
    }
  }
}

}  // namespace
}  // namespace vitgen::test
