#include "runtime/forward_backward/bound_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/forward_backward/underflow.hpp"
#include "runtime/support/assert.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

/// A weight with a larger cost, in bits, is flushed to 0.
constexpr double kMaxWeightCost = 1022;

double convert_to_weight(double cost) { return cost > kMaxWeightCost ? 0 : std::exp2(-cost); }

/// The margin covers the factors and residuals of an edge, which can be smaller than the edge.
bool may_flush_weights(std::span<const double> costs, double shift) {
  return std::ranges::any_of(
      costs, [&](double cost) { return cost - shift > kMaxWeightCost - 100 && cost != kInfinity; });
}

}  // namespace

WeightRange::WeightRange(const Graph& graph) {
  std::vector<double> outgoing_sums(graph.state_count);
  for (std::size_t edge = 0; edge < graph.edge_cost.size(); ++edge)
    outgoing_sums[graph.edge_source[edge]] += convert_to_weight(graph.edge_cost[edge]);
  transition_growth = std::ranges::max(outgoing_sums);

  const double min_cost = graph.emission_cost.empty() ? 0 : std::ranges::min(graph.emission_cost);
  table_shift = min_cost - std::log2(transition_growth);
  for (Symbol code = 0; code < graph.code_count; ++code) {
    const std::uint32_t first = graph.emission_offsets[code];
    const auto costs = graph.emission_cost.subspan(first, graph.emission_offsets[code + 1] - first);
    if (!costs.empty()) max_code_cost = std::max(max_code_cost, std::ranges::min(costs) - min_cost);
  }
  has_silent_underflow = graph.code_count == 0 || may_flush_weights(graph.edge_cost, 0) ||
                         may_flush_weights(graph.emission_cost, table_shift) ||
                         !UnderflowScope::can_detect_underflow();
}

BoundKernel::BoundKernel(const Graph& graph, const WeightRange& range, const KernelSource& source,
                         KernelKind kind)
    : graph_(graph),
      range_(range),
      source_(source),
      layout_(source.get_sum_product_kernel(kind, Recurrence::forward)),
      ops_(get_row_ops(layout_.isa, kind)),
      vector_size_(get_vector_bytes(layout_.isa) / sizeof(double)),
      lane_count_(kind == KernelKind::lanes ? vector_size_ : 1),
      row_map_(graph, layout_) {
  if (graph.code_count != 0) {
    build_emission_table();
  } else {
    emission_loader_.emplace(graph, layout_, row_map_, static_cast<std::uint32_t>(lane_count_));
  }
}

void BoundKernel::build_emission_table() {
  table_stride_ = round_up(get_row_size() / lane_count_, 2);
  emission_table_.resize(graph_.code_count * table_stride_);
  for (Symbol code = 0; code < graph_.code_count; ++code) {
    for_each_emission<double>(graph_, layout_.state_positions, code,
                              [&](std::uint32_t position, double cost) {
                                emission_table_[(code * table_stride_) + position] =
                                    convert_to_weight(cost - range_.table_shift);
                              });
  }
}

void BoundKernel::bind_transitions(Recurrence direction, Transitions& transitions) const {
  const Kernel& kernel = source_.get_sum_product_kernel(layout_.kind, direction);
  VITGEN_ASSERT(std::ranges::equal(kernel.state_positions, layout_.state_positions));
  transitions.kernel = &kernel;
  transitions.row_stride = kernel.row_vector_count * vector_size_;
  transitions.weights.resize(kernel.weight_costs.size());
  for (std::size_t index = 0; index < kernel.weight_costs.size(); ++index) {
    const std::uint32_t edge = kernel.weight_edges.empty() ? kNoState : kernel.weight_edges[index];
    transitions.weights[index] =
        convert_to_weight(edge == kNoState ? kernel.weight_costs[index] : graph_.edge_cost[edge]);
  }
  transitions.floor_mask.resize(get_row_size());
  for (State to = 0; to < graph_.state_count; ++to) {
    for (auto edge = graph_.edge_offsets[to]; edge < graph_.edge_offsets[to + 1]; ++edge) {
      const State from = graph_.edge_source[edge];
      if (kernel.state_positions[from] == kNoState || kernel.state_positions[to] == kNoState)
        continue;
      const std::size_t position =
          kernel.state_positions[direction == Recurrence::forward ? to : from];
      std::fill_n(&transitions.floor_mask[position * lane_count_], lane_count_, 1);
    }
  }
}

const BoundKernel::Transitions& BoundKernel::get_transitions(Recurrence direction) const {
  const std::size_t index = direction == Recurrence::forward ? 0 : 1;
  std::call_once(transitions_flags_[index],
                 [&] { bind_transitions(direction, transitions_[index]); });
  return transitions_[index];
}

void BoundKernel::load_emissions(const std::byte* const* observations, std::size_t step_count,
                                 double* out, EmissionShifts& shifts) const {
  if (!emission_loader_) {
    ops_.gather_emissions(emission_table_.data(), table_stride_, observations,
                          graph_.get_step_bytes(), step_count, get_vector_count(), out);
    for (std::size_t lane = 0; lane < kMaxFloat64LaneCount; ++lane) {
      shifts.earlier[lane] +=
          shifts.latest[lane] + (static_cast<double>(step_count - 1) * range_.table_shift);
      shifts.latest[lane] = range_.table_shift;
    }
    return;
  }
  const double cost_offset = -std::log2(range_.transition_growth);
  const std::size_t max_step_count = emission_loader_->get_max_step_count();
  for (std::size_t step = 0; step < step_count; step += max_step_count) {
    const auto count = static_cast<std::uint32_t>(std::min(step_count - step, max_step_count));
    double* const rows = out + (step * get_row_size());
    emission_loader_->load_emissions(observations, static_cast<std::uint32_t>(lane_count_), step,
                                     count, nullptr, rows);
    ops_.convert_costs(rows, count, get_vector_count(), row_map_.zero_costs.data(), cost_offset,
                       shifts);
  }
}

}  // namespace vitgen
