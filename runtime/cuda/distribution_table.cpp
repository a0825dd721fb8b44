#include "runtime/cuda/distribution_table.hpp"

#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>

#include "runtime/core/density.hpp"

namespace vitgen::cuda {
namespace {

/// `component_index` counts the components of all states.
BasicQuad<double> compute_parameters(const Distribution& distribution, std::size_t component_index,
                                     std::size_t feature) {
  using std::numbers::log2e;
  const std::size_t first_index = component_index * distribution.feature_count;
  const double mean = distribution.means[first_index + feature];
  if (is_gaussian(distribution.type)) {
    const double variance = get_variance(distribution, component_index, feature);
    const double weight = distribution.weights.empty() ? 1 : distribution.weights[component_index];
    return {{mean, std::sqrt(log2e / 2 / variance), std::log2(2 * std::numbers::pi * variance) / 2,
             -std::log2(weight)}};
  }
  if (distribution.type == DistributionType::bernoulli)
    return {{-std::log2(mean), -std::log2(get_complement(distribution, first_index + feature))}};
  if (distribution.type == DistributionType::poisson) return {{-std::log2(mean), 0, mean * log2e}};
  const auto means = distribution.means.subspan(first_index, distribution.feature_count);
  const double total_mass = std::accumulate(means.begin(), means.end(), 0.0);
  return {{-std::log2(mean), 0, mean > 0 ? mean / total_mass : 0}};
}

}  // namespace

std::vector<BasicQuad<double>> build_distribution_table(const RowLayout& row_layout) {
  const Distribution& distribution = row_layout.graph.distribution;
  const DeviceKernel& kernel = row_layout.kernel;
  const std::size_t feature_count = distribution.feature_count;
  const std::size_t quads_per_state = distribution.component_count * feature_count;
  std::vector<BasicQuad<double>> table(row_layout.get_position_count() * quads_per_state);
  for (State state = 0; state < row_layout.graph.state_count; ++state) {
    const std::uint32_t position = kernel.state_positions[state];
    if (position == kNoState) continue;
    const std::size_t first =
        row_layout.get_slot_index(position, quads_per_state * kernel.thread_count);
    for (std::size_t i = 0; i < quads_per_state; ++i) {
      table[first + i * kernel.thread_count] =
          compute_parameters(distribution, state * distribution.component_count + i / feature_count,
                             i % feature_count);
    }
  }
  return table;
}

}  // namespace vitgen::cuda
