#include "tests/support/random_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

namespace vitgen::test {
namespace {

constexpr std::uint32_t kStatesPerWord = 3;

std::vector<std::string> create_index_names(std::uint32_t count) {
  std::vector<std::string> names(count);
  for (std::uint32_t i = 0; i < count; ++i) names[i] = std::to_string(i);
  return names;
}

std::vector<std::string> create_alphabet_names(std::uint32_t symbol_count) {
  if (symbol_count != 4 && symbol_count != 20) return create_index_names(symbol_count);
  std::vector<std::string> names;
  for (const char letter : std::string_view(symbol_count == 4 ? "ACGT" : "ACDEFGHIKLMNPQRSTVWY")) {
    names.emplace_back(1, letter);
  }
  return names;
}

void sort_entries(Model& model) {
  std::ranges::sort(model.edges, {}, [](const auto& e) { return std::pair(e.from, e.to); });
  std::ranges::sort(model.emissions, {},
                    [](const auto& e) { return std::pair(e.state, e.symbol); });
}

std::vector<double> create_random_start(const ModelParameters& parameters, Random& random) {
  std::vector<double> start(parameters.state_count);
  if (parameters.shape == GraphShape::hub || parameters.shape == GraphShape::left_to_right) {
    start.front() = 1;
    return start;
  }
  for (double& value : start) value = sample_weight(parameters.shape, random);
  if (parameters.shape == GraphShape::ties) return start;
  const double sum = std::accumulate(start.begin(), start.end(), 0.0);
  for (double& value : start) value /= sum;
  return start;
}

std::vector<Model::Emission> create_random_emissions(const ModelParameters& parameters,
                                                     Random& random) {
  const bool is_sparse = parameters.shape == GraphShape::vocabulary;
  std::vector<Model::Emission> emissions;
  std::vector<double> sums(parameters.state_count);
  for (std::uint32_t symbol = 0; symbol < parameters.symbol_count; ++symbol) {
    for (std::uint32_t state = 0; state < parameters.state_count; ++state) {
      // Ensure that every symbol has an emitting state, and that every state emits a symbol.
      const bool is_required =
          state == symbol % parameters.state_count || symbol == state % parameters.symbol_count;
      if (is_sparse && !is_required &&
          random.sample_index(parameters.state_count) >= kStatesPerWord - 1)
        continue;
      emissions.push_back({state, symbol, sample_weight(parameters.shape, random)});
      sums[state] += emissions.back().probability;
    }
  }
  if (parameters.shape == GraphShape::ties) return emissions;
  for (Model::Emission& emission : emissions) emission.probability /= sums[emission.state];
  return emissions;
}

void add_extreme_values(Model& model, const ModelParameters& parameters, Random& random) {
  const auto perturb_value = [&](double& value) {
    if (parameters.has_zeros && random.sample_bernoulli(0.2)) value = 0;
    if (parameters.has_tiny_values && random.sample_bernoulli(0.1))
      value *= std::pow(10.0, -300 * random.sample_unit_interval());
  };
  // Skip state 0, so that at least one start probability is nonzero.
  std::for_each(model.start.begin() + 1, model.start.end(), perturb_value);
  if (parameters.has_end_weights)
    std::for_each(model.end.begin() + 1, model.end.end(), perturb_value);
  for (Model::Edge& edge : model.edges) perturb_value(edge.probability);
  for (Model::Emission& emission : model.emissions) perturb_value(emission.probability);
  const auto is_zero = [](const auto& entry) { return entry.probability == 0; };
  std::erase_if(model.edges, is_zero);
  std::erase_if(model.emissions, is_zero);
}

void shuffle_states(Model& model, Random& random) {
  std::vector<std::uint32_t> permutation(model.states.size());
  std::iota(permutation.begin(), permutation.end(), 0);
  for (std::size_t i = permutation.size(); i > 1; --i)
    std::swap(permutation[i - 1], permutation[random.sample_index(i)]);

  const auto permute_values = [&](auto& values) {
    const auto original = values;
    for (std::size_t i = 0; i < original.size(); ++i) values[permutation[i]] = original[i];
  };
  permute_values(model.start);
  permute_values(model.end);
  permute_values(model.score_column);
  for (Model::Edge& edge : model.edges)
    edge = {permutation[edge.from], permutation[edge.to], edge.probability};
  for (Model::Emission& emission : model.emissions) emission.state = permutation[emission.state];
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const ModelParameters& parameters) {
  return stream << get_shape_name(parameters.shape) << ", " << parameters.state_count << " states, "
                << parameters.symbol_count << " symbols, " << parameters.column_count
                << " columns, seed " << parameters.seed << (parameters.has_zeros ? ", zeros" : "")
                << (parameters.has_tiny_values ? ", tiny" : "")
                << (parameters.is_shuffled ? ", shuffled" : "")
                << (parameters.has_end_weights ? ", end weights" : "");
}

Model create_random_model(const ModelParameters& parameters) {
  Random random(parameters.seed);
  Model model;
  model.states = model.labels = create_index_names(parameters.state_count);
  model.alphabet = create_alphabet_names(parameters.symbol_count);
  model.start = create_random_start(parameters, random);
  model.emissions = create_random_emissions(parameters, random);
  for (std::uint32_t state = 0; state < parameters.state_count; ++state) {
    const auto row = create_random_row(parameters.shape, parameters.state_count, state, random);
    model.edges.insert(model.edges.end(), row.begin(), row.end());
    model.end.push_back(parameters.has_end_weights ? sample_weight(parameters.shape, random) / 2
                                                   : 1);
    if (model.reads_scores()) {
      model.score_column.push_back(parameters.column_count == 0 ? state
                                                                : state % parameters.column_count);
    }
  }
  add_extreme_values(model, parameters, random);
  if (parameters.is_shuffled) shuffle_states(model, random);
  sort_entries(model);
  return model;
}

std::vector<ModelParameters> create_parameter_sets(const std::vector<std::uint32_t>& state_counts,
                                                   std::uint64_t seed) {
  // These straddle the sizes at which an emission table exceeds a register, or a code one byte.
  constexpr std::array<std::uint32_t, 10> kSymbolCounts{0, 1, 2, 4, 4, 6, 17, 20, 40, 300};
  Random random(seed);
  std::vector<ModelParameters> parameter_sets;
  for (const GraphShape shape : kGraphShapes) {
    for (const std::uint32_t state_count : state_counts) {
      const std::uint32_t symbol_count =
          shape == GraphShape::vocabulary
              ? 1000
              : kSymbolCounts.at(random.sample_index(kSymbolCounts.size()));
      parameter_sets.push_back(
          {.shape = shape,
           .state_count = state_count,
           .symbol_count = symbol_count,
           .seed = random.sample_index(1'000'000),
           .has_zeros = random.sample_bernoulli(0.25),
           .has_tiny_values = shape != GraphShape::ties && random.sample_bernoulli(0.2),
           .is_shuffled = random.sample_bernoulli(0.3),
           .has_end_weights = random.sample_bernoulli(0.3),
           .column_count = symbol_count == 0 ? random.sample_index(state_count) : 0});
    }
  }
  return parameter_sets;
}

}  // namespace vitgen::test
