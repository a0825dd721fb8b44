#include "generator/model/warnings.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>

#include "generator/model/validation.hpp"
#include "runtime/core/density.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

constexpr double kRowSumTolerance = 1e-3;

/// Marks the states of a model with symbols that have a transition and no emission.
std::vector<bool> find_silent_states(const Model& model) {
  std::vector<bool> is_silent(model.states.size());
  if (!model.reads_symbols()) return is_silent;
  for (const Model::Edge& edge : model.edges) is_silent[edge.from] = is_silent[edge.to] = true;
  for (const Model::Emission& emission : model.emissions) is_silent[emission.state] = false;
  return is_silent;
}

std::optional<std::string> create_silent_state_warning(const Model& model,
                                                       const std::vector<bool>& is_silent) {
  constexpr std::size_t kMaxNameCount = 5;
  std::string names;
  std::size_t count = 0;
  for (std::size_t state = 0; state < is_silent.size(); ++state) {
    if (is_silent[state] && ++count <= kMaxNameCount)
      names += (count == 1 ? "" : ", ") + quote_text(model.states[state]);
  }
  if (count == 0) return std::nullopt;
  if (count > kMaxNameCount) names += fmt::format(" and {} more", count - kMaxNameCount);
  return fmt::format(
      "{0} {1} {2} transitions and no emissions, so every path through {3} is impossible; "
      "'silent_states' is not supported yet, so fold those transitions into 'start', 'end' and "
      "the transitions between emitting states",
      count == 1 ? "state" : "states", names, count == 1 ? "has" : "have",
      count == 1 ? "it" : "them");
}

/// Tracks the row whose sum is furthest from 1.
struct WorstRow {
  double sum = 1;
  /// Empty for the start probabilities.
  std::string_view kind{};
  std::size_t state = 0;

  void add_row(const WorstRow& row) {
    if (std::abs(row.sum - 1) > std::abs(sum - 1)) *this = row;
  }
};

void add_distribution_rows(const Distribution& distribution, WorstRow& worst_row) {
  const auto add_rows = [&](std::span<const double> values, std::size_t size, const char* kind) {
    for (std::size_t state = 0; state < values.size() / size; ++state) {
      const std::span<const double> row = values.subspan(state * size, size);
      worst_row.add_row({std::accumulate(row.begin(), row.end(), 0.0), kind, state});
    }
  };
  add_rows(distribution.weights, distribution.component_count, "mixture weights");
  if (distribution.type == DistributionType::multinomial)
    add_rows(distribution.means, distribution.feature_count, "probabilities");
  for (std::size_t index = 0; index < distribution.complements.size(); ++index) {
    worst_row.add_row({distribution.means[index] + get_complement(distribution, index),
                       "probabilities of 0 and 1", index / distribution.feature_count});
  }
}

std::optional<std::string> create_row_sum_warning(const Model& model,
                                                  const std::vector<bool>& is_silent) {
  std::vector<double> transition_sums(model.states.size());
  std::vector<double> emission_sums(model.states.size(), model.reads_symbols() ? 0 : 1);
  for (const Model::Edge& edge : model.edges)
    transition_sums[edge.from] += model.get_probability(edge.probability);
  for (const Model::Emission& entry : model.emissions)
    emission_sums[entry.state] += model.get_probability(entry.probability);

  WorstRow worst_row{.sum = 0};
  for (const double weight : model.start) worst_row.sum += model.get_probability(weight);
  // In some models, a state's transitions sum to 1 only together with its end weight.
  const bool uses_end_weights = has_end_weights(model);
  for (std::size_t state = 0; state < model.states.size(); ++state) {
    if (is_silent[state]) continue;
    const double sum_with_end = transition_sums[state] + model.get_probability(model.end[state]);
    if (!uses_end_weights || std::abs(sum_with_end - 1) > kRowSumTolerance)
      worst_row.add_row({transition_sums[state], "transitions", state});
    worst_row.add_row({emission_sums[state], "emissions", state});
  }
  add_distribution_rows(model.distribution.get_view(), worst_row);
  if (std::abs(worst_row.sum - 1) <= kRowSumTolerance) return std::nullopt;
  const std::string row_description = worst_row.kind.empty()
                                          ? "the start probabilities"
                                          : fmt::format("the {} of state {}", worst_row.kind,
                                                        quote_text(model.states[worst_row.state]));
  return fmt::format("{} sum to {:.6g}, not 1; rows are not normalized", row_description,
                     worst_row.sum);
}

}  // namespace

std::vector<std::string> collect_model_warnings(const Model& model) {
  const std::vector<bool> is_silent = find_silent_states(model);
  std::vector<std::string> warnings;
  if (const auto text = create_silent_state_warning(model, is_silent)) warnings.push_back(*text);
  if (const auto text = create_row_sum_warning(model, is_silent)) warnings.push_back(*text);
  return warnings;
}

}  // namespace vitgen
