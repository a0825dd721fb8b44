// The second stage of parsing a JSON model: checks array sizes and resolves names to indices.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "generator/formats/json_distribution.hpp"
#include "generator/formats/json_document.hpp"
#include "generator/formats/model_parsers.hpp"
#include "generator/model/validation.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

using json::Axis;

/// Returns the names of an axis that has no name list: indices if an array or numeric keys
/// determine a count, and otherwise the keys in order of first use.
std::vector<std::string> create_default_names(const Axis& axis, const ByteSource& source) {
  if (!axis.extents.empty()) return create_numbered_names(axis.extents[0].size);
  std::uint64_t count = axis.references.index_bound;
  for (const std::string& name : axis.references.names) {
    const auto number = parse_number<std::uint32_t>(name);
    if (!number || std::to_string(*number) != name) return axis.references.names;
    count = std::max(count, std::uint64_t{*number} + 1);
  }
  if (count > axis.limit.max_count)
    source.throw_error_at_line(0, axis.limit.format_exceeded_message());
  return create_numbered_names(count);
}

/// Validates the sizes and references of one axis, and maps each Reference to an index.
class NameResolver {
 public:
  NameResolver(Axis& axis, const ByteSource& source)
      : names(axis.names ? std::move(*axis.names) : create_default_names(axis, source)) {
    for (const json::Extent& extent : axis.extents) {
      if (extent.size == names.size()) continue;
      source.throw_error_at_line(
          extent.line,
          fmt::format("{} has {} values, but {} has {}", extent.description, extent.size,
                      axis.names ? quote_text(axis.key) : axis.extents[0].description,
                      names.size()));
    }
    const json::NameReferences& references = axis.references;
    if (references.index_bound > names.size()) {
      source.throw_error_at_line(
          references.index_bound_line,
          fmt::format("state index {} is out of range; the state count is {}",
                      references.index_bound - 1, names.size()));
    }
    indices_.assign(references.names.size(), json::kNameReferenceBase);
    for (std::uint32_t index = 0; index < names.size() && !indices_.empty(); ++index) {
      if (const auto reference_index = references.index.find_name(names[index], references.names))
        indices_[*reference_index] = index;
    }
    for (std::size_t i = 0; i < indices_.size(); ++i) {
      if (indices_[i] != json::kNameReferenceBase) continue;
      source.throw_error_at_line(references.line_numbers[i],
                                 fmt::format("{} is not in '{}'; add it to that list",
                                             quote_text(references.names[i]), axis.key));
    }
  }

  std::uint32_t operator()(json::Reference reference) const {
    return reference < json::kNameReferenceBase ? reference
                                                : indices_[reference - json::kNameReferenceBase];
  }

  std::vector<std::string> names;

 private:
  std::vector<std::uint32_t> indices_;
};

std::vector<double> create_dense_vector(const std::vector<Model::Edge>& entries,
                                        std::string_view key, const NameResolver& resolve_state,
                                        double zero_weight, const ByteSource& source) {
  std::vector<double> values(resolve_state.names.size(), zero_weight);
  std::vector<bool> is_assigned(values.size());
  for (const Model::Edge& entry : entries) {
    const std::uint32_t index = resolve_state(entry.to);
    if (is_assigned[index]) {
      source.throw_error_at_line(0, fmt::format("'{}' specifies {} twice; remove one", key,
                                                quote_text(resolve_state.names[index])));
    }
    is_assigned[index] = true;
    values[index] = entry.probability;
  }
  return values;
}

/// Returns the entries of `matrix` with indices in place of references.
template <class Entry>
std::vector<Entry> resolve_matrix(json::Matrix<Entry> matrix, const NameResolver& resolve_state,
                                  const NameResolver& resolve_column, bool log_probabilities,
                                  const SizeLimit& limit, const ByteSource& source) {
  if (log_probabilities) {
    for (const auto& [row, first_column, count] : matrix.zero_runs) {
      if (matrix.entries.size() + count > limit.max_count)
        source.throw_error_at_line(0, limit.format_exceeded_message());
      for (std::uint32_t i = 0; i < count; ++i)
        matrix.entries.push_back({row, first_column + i, 0});
    }
  }
  for (auto& [row, column, weight] : matrix.entries) {
    row = resolve_state(row);
    column = resolve_column(column);
  }
  return std::move(matrix.entries);
}

void throw_deferred_error(const std::optional<json::DeferredError>& error,
                          const ByteSource& source) {
  if (error) source.throw_error_at_line(error->line, error->message);
}

void resolve_distribution(json::Document& document, const NameResolver& resolve_state,
                          const ByteSource& source, Model& model) {
  throw_deferred_error(document.features_error, source);
  for (auto& [key, tensor] : document.distribution->tensors) {
    for (json::Reference& state : tensor.states) state = resolve_state(state);
  }
  const std::vector<std::string>& names = resolve_state.names;
  const bool has_state_order =
      document.states.names || names.size() == 1 || names == create_numbered_names(names.size());
  model.distribution =
      json::create_distribution(std::move(*document.distribution), names, has_state_order, source);
  model.features = std::move(document.features.names).value_or(std::vector<std::string>());
}

}  // namespace

Model parse_json(ByteSource& source, const WarningHandler& warn) {
  json::Document document = json::read_document(source, warn);
  if (!document.log_probabilities) throw_deferred_error(document.probability_error, source);
  if (!document.start)
    source.throw_error_at_line(0, "the model has no 'start'; specify a value for each state");
  if (!document.edges)
    source.throw_error_at_line(0, "the model has neither 'transitions' nor 'edges'");

  Model model;
  NameResolver resolve_state(document.states, source);
  model.log_probabilities = document.log_probabilities;
  const double zero_weight = model.get_zero_weight();
  model.start = create_dense_vector(*document.start, "start", resolve_state, zero_weight, source);
  if (document.end)
    model.end = create_dense_vector(*document.end, "end", resolve_state, zero_weight, source);
  model.edges = resolve_matrix(std::move(*document.edges), resolve_state, resolve_state,
                               model.log_probabilities, kEdgeLimit, source);

  if (document.distribution) {
    resolve_distribution(document, resolve_state, source, model);
  } else if (document.features.names) {
    warn("there is no 'emission_distribution', so 'features' is ignored");
  }
  if (document.emissions) {
    NameResolver resolve_symbol(document.symbols, source);
    if (resolve_symbol.names.empty()) {
      source.throw_error_at_line(0, "'emissions' has no symbols; omit it to read per-step scores");
    }
    model.emissions = resolve_matrix(std::move(*document.emissions), resolve_state, resolve_symbol,
                                     model.log_probabilities, kEmissionLimit, source);
    model.alphabet = std::move(resolve_symbol.names);
  } else if (document.symbols.names && !document.symbols.names->empty()) {
    warn(fmt::format("there are no 'emissions', so 'alphabet' is ignored and the input is {}",
                     document.distribution ? "features" : "per-step scores"));
  }
  model.states = std::move(resolve_state.names);
  model.labels = std::move(document.labels);
  model.score_column = std::move(document.score_column);
  model.metadata = std::move(document.metadata);
  return model;
}

}  // namespace vitgen
