#include "generator/formats/model_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "generator/formats/json_distribution.hpp"
#include "generator/formats/json_events.hpp"
#include "generator/formats/model_parsers.hpp"
#include "generator/model/validation.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/alphabet.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

using json::format_json_string;

/// `null` is the logarithm of 0.
std::string format_weight(double weight) {
  return std::isinf(weight) ? "null" : format_number(weight);
}

template <class Range, class Format>
std::string join_values(const Range& values, std::string_view separator, Format format_value) {
  std::string text;
  for (const auto& value : values)
    text.append(text.empty() ? "" : separator).append(format_value(value));
  return text;
}

template <class Range, class Format>
std::string format_json_array(const Range& values, Format format_value) {
  return '[' + join_values(values, ", ", format_value) + ']';
}

/// Calls `callback` with the index and the entries of each row. `entries` must be sorted by row.
template <class Entry, class Callback>
void for_each_row(const std::vector<Entry>& entries, std::size_t row_count, Callback callback) {
  auto first = entries.begin();
  for (std::size_t row = 0; row < row_count; ++row) {
    const auto last = std::find_if(first, entries.end(), [row](const Entry& entry) {
      const auto& [entry_row, column, value] = entry;
      return entry_row != row;
    });
    callback(row, std::span(first, last));
    first = last;
  }
}

template <class Entry>
std::vector<double> create_dense_row(std::span<const Entry> row, std::size_t column_count,
                                     double zero_weight) {
  std::vector<double> values(column_count, zero_weight);
  for (const auto& [entry_row, column, value] : row) values[column] = value;
  return values;
}

/// The dense form is more readable for small matrices, and shorter for large ones unless most
/// values are 0.
bool should_write_dense(std::size_t entry_count, std::size_t row_count, std::size_t column_count) {
  return row_count * column_count <= std::max<std::size_t>(256, 4 * entry_count);
}

template <class Entry>
void write_json_rows(const Model& model, const std::vector<Entry>& entries,
                     const std::vector<std::string>& column_names, const TextSink& sink) {
  const std::size_t row_count = model.states.size();
  const bool is_dense = should_write_dense(entries.size(), row_count, column_names.size());
  const auto format_keyed_entry = [&](const Entry& entry) {
    const auto& [row, column, value] = entry;
    return format_json_string(column_names[column]) + ": " + format_number(value);
  };
  for_each_row(entries, row_count, [&](std::size_t row, std::span<const Entry> values) {
    sink(row == 0 ? "[\n    " : ",\n    ");
    sink(is_dense ? format_json_array(
                        create_dense_row(values, column_names.size(), model.get_zero_weight()),
                        format_weight)
                  : '{' + join_values(values, ", ", format_keyed_entry) + '}');
  });
  sink("\n  ]");
}

/// Returns whether the model's letters would denote different symbols in a `.chmm` file.
bool would_reorder_letters(const Model& model, const std::vector<std::string>& names) {
  const Alphabet alphabet(model.alphabet);
  for (Symbol code = 0; code < alphabet.size() && !is_digit(names[0][0]); ++code) {
    if (alphabet.get_kind() != Alphabet::Kind::plain && alphabet.find_code(names[code]) != code)
      return true;
  }
  return false;
}

/// Returns whether convert_to_probabilities clamped any weight of its result, `model`.
bool has_underflowed_weight(const Model& model) {
  constexpr double kClampedWeight = std::numeric_limits<double>::min();
  return std::ranges::contains(model.start, kClampedWeight) ||
         std::ranges::contains(model.edges, kClampedWeight, &Model::Edge::probability) ||
         std::ranges::contains(model.emissions, kClampedWeight, &Model::Emission::probability);
}

}  // namespace

void write_json(const Model& model, const TextSink& sink) {
  const std::size_t state_count = model.states.size();
  const auto write_key = [&](std::string_view name, std::string_view value) {
    sink(fmt::format(",\n  \"{}\": {}", name, value));
  };
  sink(model.log_probabilities || model.reads_features() ? "{\n  \"vitgen_format\": 2," : "{");
  for (const auto& [key, json_text] : model.metadata)
    sink(fmt::format("\n  {}: {},", format_json_string(key), json_text));
  sink("\n  \"states\": " + format_json_array(model.states, format_json_string));
  if (model.labels != model.states)
    write_key("labels", format_json_array(model.labels, format_json_string));
  if (model.reads_symbols())
    write_key("alphabet", format_json_array(model.alphabet, format_json_string));
  if (!model.features.empty())
    write_key("features", format_json_array(model.features, format_json_string));
  if (model.log_probabilities) write_key("log_probabilities", "true");
  write_key("start", format_json_array(model.start, format_weight));
  if (has_end_weights(model)) write_key("end", format_json_array(model.end, format_weight));
  if (should_write_dense(model.edges.size(), state_count, state_count)) {
    write_key("transitions", "");
    write_json_rows(model, model.edges, model.states, sink);
  } else {
    write_key("edges", "[");
    for (const Model::Edge& edge : model.edges) {
      sink(fmt::format("{}\n    [{}, {}, {}]", &edge == model.edges.data() ? "" : ",", edge.from,
                       edge.to, format_number(edge.probability)));
    }
    sink("\n  ]");
  }
  if (model.reads_scores()) {
    write_key("score_column",
              format_json_array(model.score_column, [](auto n) { return std::to_string(n); }));
  } else if (model.reads_features()) {
    write_key("emission_distribution", "");
    json::write_distribution(model.distribution, state_count, sink);
  } else {
    write_key("emissions", "");
    write_json_rows(model, model.emissions, model.alphabet, sink);
  }
  sink("\n}\n");
}

void write_chmm(const Model& source_model, const TextSink& sink, const WarningHandler& warn) {
  const Model model = convert_to_probabilities(source_model);
  const std::size_t state_count = model.states.size();
  const std::size_t symbol_count = model.alphabet.size();
  const std::vector<std::string> names = create_chmm_alphabet(symbol_count);
  const char* unsupported_feature =
      model.reads_scores()     ? "a model without emissions"
      : model.reads_features() ? "an emission distribution"
      : source_model.log_probabilities && has_underflowed_weight(model)
          ? "probabilities below the range of float64"
      : has_end_weights(model)              ? "end weights"
      : would_reorder_letters(model, names) ? "letters out of alphabetical order"
                                            : nullptr;
  if (unsupported_feature != nullptr)
    throw Error(fmt::format(".chmm cannot represent {}; write .json", unsupported_feature));
  const bool has_custom_names = model.alphabet != names || model.labels != model.states ||
                                model.states != create_numbered_names(state_count);
  if (has_custom_names && warn)
    warn(".chmm cannot represent names or labels; states and symbols are numbered from 0");
  if (!model.metadata.empty() && warn)
    warn(".chmm cannot represent metadata such as " + quote_text(model.metadata.front().first));

  const auto start_state_count = std::ranges::count_if(model.start, [](double p) { return p > 0; });
  sink(fmt::format("{}\n{}\n", state_count, start_state_count));
  for (std::size_t state = 0; state < state_count; ++state) {
    if (model.start[state] > 0)
      sink(fmt::format("{} {}\n", state, format_number(model.start[state])));
  }
  sink(fmt::format("{}\n", symbol_count));
  for_each_row(
      model.emissions, state_count, [&](std::size_t, std::span<const Model::Emission> row) {
        sink(join_values(create_dense_row(row, symbol_count, 0), " ", format_number) + '\n');
      });
  sink(fmt::format("{}\n", model.edges.size()));
  for (const Model::Edge& edge : model.edges) {
    sink(fmt::format("{} {} {}\n", edge.from, edge.to, format_number(edge.probability)));
  }
}

}  // namespace vitgen
