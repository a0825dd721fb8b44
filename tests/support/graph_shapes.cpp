#include "tests/support/graph_shapes.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <string>

#include "vitgen/error.hpp"

namespace vitgen::test {
namespace {

constexpr std::array<std::string_view, kGraphShapes.size()> kShapeNames{
    "dense",         "sticky",    "banded", "chain",        "hub",        "sparse",
    "left_to_right", "absorbing", "cycle",  "disconnected", "vocabulary", "ties"};

constexpr std::uint32_t kBandRadius = 3;
constexpr int kSparseDegree = 4;
constexpr double kMeanDwellSteps = 1000;

using Targets = std::vector<std::uint32_t>;

Targets create_target_range(std::uint32_t first, std::uint32_t end) {
  Targets targets(end - first);
  std::iota(targets.begin(), targets.end(), first);
  return targets;
}

Targets create_sorted_targets(const std::set<std::uint32_t>& targets) {
  return {targets.begin(), targets.end()};
}

Targets select_targets(GraphShape shape, std::uint32_t state_count, std::uint32_t from,
                       Random& random) {
  const std::uint32_t last = state_count - 1;
  const std::uint32_t next = (from + 1) % state_count;
  switch (shape) {
    case GraphShape::banded:
      return create_target_range(from - std::min(from, kBandRadius),
                                 std::min(state_count, from + kBandRadius + 1));
    case GraphShape::chain:
      return create_sorted_targets({from, next});
    case GraphShape::hub:
      if (from == last) return {last};
      return from == 0 ? create_target_range(0, std::max(last, 2U))
                       : create_sorted_targets({0, next, last});
    case GraphShape::sparse: {
      std::set<std::uint32_t> targets;
      for (int i = 0; i < kSparseDegree; ++i) targets.insert(random.sample_index(state_count));
      return create_sorted_targets(targets);
    }
    case GraphShape::left_to_right:
      return create_target_range(from, std::min(state_count, from + 3));
    case GraphShape::absorbing:
      return create_target_range(from == last ? last : 0, state_count);
    case GraphShape::cycle:
      return {next};
    case GraphShape::disconnected:
      return from < state_count / 2 ? create_target_range(0, state_count / 2)
                                    : create_target_range(state_count / 2, state_count);
    default:
      return create_target_range(0, state_count);
  }
}

/// As in the paper's models, the edges out of state 0 share one weight, as do the edges into it.
double sample_hub_weight(const Model::Edge& edge, std::uint32_t state_count, Random& random) {
  if (edge.from == edge.to) return 0.97;
  if (edge.from == 0) return 0.03 / state_count;
  return edge.to == 0 || edge.to == state_count - 1 ? 0.5 : 1 - 0.1 * random.sample_unit_interval();
}

}  // namespace

std::string_view get_shape_name(GraphShape shape) {
  return kShapeNames.at(static_cast<std::size_t>(shape));
}

GraphShape parse_shape(std::string_view name) {
  for (const GraphShape shape : kGraphShapes) {
    if (get_shape_name(shape) == name) return shape;
  }
  throw Error("unknown shape '" + std::string(name) + "'");
}

double sample_weight(GraphShape shape, Random& random) {
  if (shape == GraphShape::ties) return random.sample_bernoulli(0.5) ? 0.5 : 0.25;
  return 0.02 + random.sample_unit_interval();
}

std::vector<Model::Edge> create_random_row(GraphShape shape, std::uint32_t state_count,
                                           std::uint32_t from, Random& random) {
  const bool has_dominant_self_loops =
      shape == GraphShape::self_loop_dominant || shape == GraphShape::absorbing;
  std::vector<Model::Edge> row;
  double sum = 0;
  for (const std::uint32_t to : select_targets(shape, state_count, from, random)) {
    Model::Edge edge{from, to, sample_weight(shape, random)};
    if (shape == GraphShape::hub) edge.probability = sample_hub_weight(edge, state_count, random);
    if (has_dominant_self_loops && to == from)
      edge.probability = (0.5 + edge.probability) * kMeanDwellSteps * state_count / 2;
    sum += edge.probability;
    row.push_back(edge);
  }
  if (shape != GraphShape::hub && shape != GraphShape::ties) {
    for (Model::Edge& edge : row) edge.probability /= sum;
  }
  return row;
}

}  // namespace vitgen::test
