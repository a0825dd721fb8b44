#include "generator/backends/cpu/band_biases.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "vitgen/cost_units.hpp"

namespace vitgen {

std::vector<double> compute_band_biases(const TransitionGraph& graph) {
  const std::size_t state_count = graph.size();
  const std::size_t edge_count = graph.count_edges();
  if (edge_count < 32 * state_count || 2 * edge_count > state_count * state_count) return {};
  std::vector<double> biases(state_count + graph.auxiliary_edges.size(), kInfinity);
  for (const auto& edges : graph.incoming_edges) {
    for (const IncomingEdge& edge : edges)
      biases[edge.from] = std::min(biases[edge.from], edge.cost);
  }
  std::ranges::replace_if(biases, [](double bias) { return bias < 1 || bias == kInfinity; }, 0);

  std::unordered_set<double> distinct_weights;
  for (const auto& edges : graph.incoming_edges) {
    for (const IncomingEdge& edge : edges)
      distinct_weights.insert(subtract_bias(edge.cost, biases[edge.from]));
    if (distinct_weights.size() > edge_count / 32) return {};
  }
  return biases;
}

double subtract_bias(double cost, double bias) {
  return bias == 0 ? cost : std::round((cost - bias) * 0x1p36) * 0x1p-36;
}

}  // namespace vitgen
