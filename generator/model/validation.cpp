#include "generator/model/validation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>
#include <utility>

#include "generator/model/distribution_schema.hpp"
#include "generator/model/limits.hpp"
#include "runtime/io/byte_source.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"
#include "vitgen/name_index.hpp"

namespace vitgen {
namespace {

void require_within_limit(std::size_t count, const SizeLimit& limit) {
  if (count > limit.max_count) throw Error(limit.format_exceeded_message());
}

void require_one_value_per_state(std::string_view key, std::size_t count, std::size_t state_count) {
  if (count != state_count)
    throw Error(fmt::format("'{}' has {} values for {} states", key, count, state_count));
}

void check_names(std::string_view key, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const char* error_message =
        name.size() > kMaxNameBytes         ? "exceeds the limit of 65536 bytes per name"
        : !is_utf8(name)                    ? "is not UTF-8"
        : name.empty() && key != "alphabet" ? "is empty; expected a non-empty name"
                                            : nullptr;
    if (error_message != nullptr)
      throw Error(fmt::format("{} in '{}' {}", quote_text(name), key, error_message));
  }
}

void check_unique_names(std::string_view key, const std::vector<std::string>& names) {
  NameIndex name_index;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (name_index.insert_name(names[index], names) != index) {
      throw Error(
          fmt::format("'{}' lists {} twice; names must be unique", key, quote_text(names[index])));
    }
  }
}

bool is_valid_model_weight(const Model& model, double value) {
  return model.log_probabilities ? is_valid_log_weight(value) : is_valid_weight(value);
}

std::string format_invalid_weight(const Model& model, double value) {
  if (!model.log_probabilities) return format_invalid_probability(value);
  return fmt::format("{} is not a log-probability; expected -Infinity or a number from {} to {}",
                     format_number(value), kMinLogWeight, kMaxLogWeight);
}

void check_weights(std::string_view key, const std::vector<double>& values, const Model& model) {
  require_one_value_per_state(key, values.size(), model.states.size());
  for (std::size_t state = 0; state < values.size(); ++state) {
    if (!is_valid_model_weight(model, values[state])) {
      throw Error(fmt::format("'{}' of state {}: {}", key, quote_text(model.states[state]),
                              format_invalid_weight(model, values[state])));
    }
  }
}

/// Validates and sorts the (row, column, weight) entries of a matrix, and removes impossible ones.
template <class Entry>
void validate_and_sort_entries(std::vector<Entry>& entries, std::string_view kind,
                               const Model& model, const std::vector<std::string>& column_names) {
  const std::vector<std::string>& row_names = model.states;
  const auto get_coordinates = [](const Entry& entry) {
    const auto& [row, column, value] = entry;
    return std::pair(row, column);
  };
  const auto throw_entry_error = [&](const Entry& entry, std::string_view error_message) {
    const auto [row, column] = get_coordinates(entry);
    throw Error(fmt::format("{} {} -> {}: {}", kind, quote_text(row_names[row]),
                            quote_text(column_names[column]), error_message));
  };
  for (const Entry& entry : entries) {
    const auto [row, column] = get_coordinates(entry);
    if (row >= row_names.size() || column >= column_names.size()) {
      throw Error(fmt::format("{} {} -> {} is outside the {} x {} matrix", kind, row, column,
                              row_names.size(), column_names.size()));
    }
    if (!is_valid_model_weight(model, entry.probability))
      throw_entry_error(entry, format_invalid_weight(model, entry.probability));
  }
  if (!std::ranges::is_sorted(entries, {}, get_coordinates))
    std::ranges::sort(entries, {}, get_coordinates);
  if (const auto duplicate = std::ranges::adjacent_find(entries, {}, get_coordinates);
      duplicate != entries.end()) {
    throw_entry_error(*duplicate, "duplicate entry; remove one");
  }
  std::erase_if(entries,
                [&](const Entry& entry) { return entry.probability == model.get_zero_weight(); });
}

void check_score_columns(Model& model) {
  if (!model.reads_scores()) {
    if (model.score_column.empty()) return;
    throw Error(fmt::format("'score_column' is for per-step scores; omit either it or '{}'",
                            model.reads_symbols() ? "emissions" : "emission_distribution"));
  }
  if (model.score_column.empty()) {
    model.score_column.resize(model.states.size());
    std::iota(model.score_column.begin(), model.score_column.end(), 0U);
  }
  require_one_value_per_state("score_column", model.score_column.size(), model.states.size());
  require_within_limit(std::size_t{1} + std::ranges::max(model.score_column), kColumnLimit);
}

void check_distribution(const Model& model) {
  if (!model.reads_features()) {
    if (model.features.empty()) return;
    throw Error("'features' requires an 'emission_distribution'");
  }
  if (model.reads_symbols())
    throw Error("specify either 'emissions' or 'emission_distribution', not both");
  validate_distribution(model.distribution, model.states);
  check_names("features", model.features);
  check_unique_names("features", model.features);
  if (!model.features.empty() && model.features.size() != model.distribution.feature_count) {
    throw Error(fmt::format("'features' has {} names, but 'emission_distribution' has {} features",
                            model.features.size(), model.distribution.feature_count));
  }
}

}  // namespace

std::vector<std::string> create_numbered_names(std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = std::to_string(i);
  return names;
}

std::string format_invalid_probability(double value) {
  return format_number(value) + " is not a probability" +
         (value < 0 ? "; for logarithms, set 'log_probabilities' to true in a JSON model" : "");
}

std::string format_underflowing_probability(std::string_view token) {
  return fmt::format(
      "the probability {} is below the range of float64; write 0 if it is impossible, or use "
      "logarithms, with 'log_probabilities' set to true in a JSON model",
      quote_text(token));
}

Model convert_to_probabilities(Model model) {
  if (!std::exchange(model.log_probabilities, false)) return model;
  const auto convert_weight = [](double& weight) {
    weight =
        std::isinf(weight) ? 0 : std::max(std::exp(weight), std::numeric_limits<double>::min());
  };
  std::ranges::for_each(model.start, convert_weight);
  std::ranges::for_each(model.end, convert_weight);
  std::ranges::for_each(model.edges, convert_weight, &Model::Edge::probability);
  std::ranges::for_each(model.emissions, convert_weight, &Model::Emission::probability);
  return model;
}

Model validate_model(Model model) {
  const std::size_t state_count = model.states.empty() ? model.start.size() : model.states.size();
  if (state_count == 0) throw Error("the model has no states");
  require_within_limit(state_count, kStateLimit);
  require_within_limit(model.alphabet.size(), kSymbolLimit);

  check_names("states", model.states);
  check_unique_names("states", model.states);
  check_names("labels", model.labels);
  check_names("alphabet", model.alphabet);
  check_unique_names("alphabet", model.alphabet);
  if (model.states.empty()) model.states = create_numbered_names(state_count);
  if (model.labels.empty()) model.labels = model.states;
  if (model.end.empty()) model.end.assign(state_count, model.get_unit_weight());
  require_one_value_per_state("labels", model.labels.size(), state_count);
  check_weights("start", model.start, model);
  check_weights("end", model.end, model);
  check_distribution(model);
  check_score_columns(model);

  validate_and_sort_entries(model.edges, "transition", model, model.states);
  validate_and_sort_entries(model.emissions, "emission", model, model.alphabet);
  require_within_limit(model.edges.size(), kEdgeLimit);
  require_within_limit(model.emissions.size(), kEmissionLimit);
  return model;
}

bool has_end_weights(const Model& model) {
  return std::ranges::any_of(model.end,
                             [&](double weight) { return weight != model.get_unit_weight(); });
}

}  // namespace vitgen
