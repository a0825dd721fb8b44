#include "generator/reports/pass_dump.hpp"

#include <fmt/format.h>

#include <ranges>
#include <tuple>

#include "generator/backends/cpu/plan.hpp"
#include "generator/passes/pass_pipeline.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

/// Appends a line for each node, in row order: its name, then each incoming edge's source and cost.
void append_graph(std::string& text, const TransitionGraph& graph, const Model& model,
                  const Arithmetic& arithmetic) {
  const auto get_node_name = [&](std::size_t node) {
    return node < graph.size() ? quote_text(model.states[graph.states[node]])
                               : fmt::format("auxiliary{}", node - graph.size());
  };
  const double units_per_bit = arithmetic.quantize_cost(1);
  const auto append_node = [&](std::size_t node, const std::vector<IncomingEdge>& edges) {
    text += fmt::format("  {} <-", get_node_name(node));
    for (const IncomingEdge& edge : edges) {
      const double bits =
          edge.cost < arithmetic.get_saturation_cost() ? edge.cost / units_per_bit : kInfinity;
      text += fmt::format(" {}:{:.6g}", get_node_name(edge.from), bits);
    }
    text += '\n';
  };
  for (const auto& [node, edges] : std::views::enumerate(graph.incoming_edges))
    append_node(node, edges);
  for (const auto& [index, edges] : std::views::enumerate(graph.auxiliary_edges))
    append_node(graph.size() + index, edges);
}

}  // namespace

std::string dump_passes(const Model& model, const EngineOptions& options) {
  const WeightedModel weighted_model = create_weighted_model(model, options.use_float64);
  const CpuTarget target{options.runtime.get_effective_isa(),
                         get_initial_precision(weighted_model.scale)};
  const Arithmetic arithmetic(weighted_model, target.precision);
  std::string text;
  for (const KernelKind kind : {KernelKind::lanes, KernelKind::rows}) {
    const PlanCandidate candidate =
        choose_plan_candidate(weighted_model, target, kind, options.level);
    check_table_size(candidate);
    PassPipeline pipeline(
        weighted_model, arithmetic, [&](std::string_view pass_name, const TransitionGraph& graph) {
          text += fmt::format("{}, after {}: {} states, {} auxiliary states, {} edges\n",
                              get_name(kind), pass_name, graph.size(), graph.auxiliary_edges.size(),
                              graph.count_edges());
          append_graph(text, graph, model, arithmetic);
        });
    std::ignore = pipeline.run_passes(candidate.passes);
  }
  return text;
}

}  // namespace vitgen
