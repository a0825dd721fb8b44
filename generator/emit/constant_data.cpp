#include "generator/emit/constant_data.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "generator/model/distribution_schema.hpp"
#include "generator/specialize/source.hpp"

namespace vitgen {
namespace {

template <class T, class Formatter>
std::string format_lines(std::span<const T> values, Formatter format_value) {
  std::string text;
  for (const T& value : values) text.append(format_value(value)).append("\n");
  return text;
}

std::string format_distribution_initializer(const Distribution& distribution,
                                            std::string_view emission_kernels,
                                            ConstantArrayPool& arrays) {
  // The binding makes a new member of Distribution a compile error here, not a silent omission.
  const auto& [type, covariance_type, component_count, feature_count, weights, means, covariances,
               complements, density_floor, kernels] = distribution;
  std::string type_name(get_name(type));
  std::ranges::replace(type_name, '-', '_');
  std::string text = fmt::format(
      "{{.type = ::vitgen::DistributionType::{}, .covariance_type = ::vitgen::CovarianceType::{}, "
      ".component_count = {}, .feature_count = {}",
      type_name, get_name(covariance_type), component_count, feature_count);
  text += ", .weights = " + arrays.add_array("kMixtureWeights", weights);
  text += ", .means = " + arrays.add_array("kMeans", means);
  text += ", .covariances = " + arrays.add_array("kCovariances", covariances);
  text += ", .complements = " + arrays.add_array("kComplements", complements);
  return text + fmt::format(", .density_floor = {}, .kernels = {}}}",
                            format_real_literal(density_floor), emission_kernels);
}

}  // namespace

std::string ConstantArrayPool::add_array(std::string_view name,
                                         std::span<const std::uint32_t> values) {
  return intern_array("std::uint32_t", name, format_lines(values, [](std::uint32_t value) {
                        return std::to_string(value);
                      }));
}

std::string ConstantArrayPool::add_array(std::string_view name, std::span<const double> values) {
  return intern_array("double", name, format_lines(values, [](double value) {
                        return format_real_literal(value);
                      }));
}

std::string ConstantArrayPool::add_array(std::string_view name,
                                         std::span<const std::string> values) {
  return intern_array("std::string_view", name, format_lines(values, [](const std::string& value) {
                        const std::string literal = format_string_literal(value);
                        const bool has_null = value.contains('\0');
                        return has_null ? fmt::format("{{{}, {}}}", literal, value.size())
                                        : literal;
                      }));
}

std::string ConstantArrayPool::intern_array(std::string_view type, std::string_view name,
                                            std::string_view values) {
  if (values.empty()) return "{}";
  const auto [found, is_new] = names_.try_emplace(std::string(type).append(values), name);
  if (is_new)
    definitions_ +=
        define_array(fmt::format("[[maybe_unused]] constexpr {} {}", type, name), values);
  return found->second;
}

std::string ConstantArrayPool::format_definitions() const {
  return "// clang-format off\n" + definitions_ + "// clang-format on\n";
}

std::string format_graph_initializer(const Graph& graph, bool includes_emissions,
                                     ConstantArrayPool& arrays, std::string_view emission_kernels) {
  // The binding makes a new member of Graph a compile error here, not a silent omission.
  const auto& [state_count, code_count, scale, emission_bias, edge_offsets, edge_source, edge_cost,
               end_cost, start_cost, column_count, score_column, emission_offsets, emission_state,
               emission_cost, distribution] = graph;
  std::string text = fmt::format(
      "{{.state_count = {}, .code_count = {}, .scale = {}, .emission_bias = {}", state_count,
      code_count, format_real_literal(scale), format_real_literal(emission_bias));
  const auto append_member = [&](std::string_view member, std::string_view name, auto values,
                                 bool is_included) {
    text += fmt::format(", .{} = {}", member, is_included ? arrays.add_array(name, values) : "{}");
  };
  append_member("edge_offsets", "kEdgeOffsets", edge_offsets, true);
  append_member("edge_source", "kEdgeSource", edge_source, true);
  append_member("edge_cost", "kEdgeCost", edge_cost, true);
  append_member("end_cost", "kEndCost", end_cost, true);
  if (!start_cost.empty()) {
    append_member("start_cost", "kStartCost", start_cost, true);
    includes_emissions = true;
  }
  text += fmt::format(", .column_count = {}", column_count);
  append_member("score_column", "kScoreColumn", score_column, true);
  append_member("emission_offsets", "kEmissionOffsets", emission_offsets, true);
  append_member("emission_state", "kEmissionState", emission_state, includes_emissions);
  append_member("emission_cost", "kEmissionCost", emission_cost, includes_emissions);
  if (!distribution.empty())
    text += ", .distribution = " +
            format_distribution_initializer(distribution, emission_kernels, arrays);
  return text + "}";
}

std::string format_names_initializer(const Model& model, ConstantArrayPool& arrays) {
  const std::string states = arrays.add_array("kStates", model.states);
  const std::string labels =
      model.labels == model.states ? "{}" : arrays.add_array("kLabels", model.labels);
  const std::string alphabet = arrays.add_array("kAlphabet", model.alphabet);
  return fmt::format("{{.states = {}, .labels = {}, .alphabet = {}, .features = {}}}", states,
                     labels, alphabet, arrays.add_array("kFeatures", model.features));
}

std::string describe_model_size(const Model& model) {
  return fmt::format("The model has {} states and {} edges, and reads {}.", model.states.size(),
                     model.edges.size(),
                     model.reads_symbols() ? fmt::format("{} symbols", model.alphabet.size())
                     : model.reads_scores()
                         ? "per-step scores"
                         : fmt::format("{} {} features", model.distribution.feature_count,
                                       get_name(model.distribution.type)));
}

}  // namespace vitgen
