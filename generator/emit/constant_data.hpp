// Emits a model's data as constants in generated code.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "generator/model/model.hpp"
#include "vitgen/contract.hpp"

namespace vitgen {

/// Collects and deduplicates constant arrays. `add_array` returns an expression convertible to a
/// span of `values`: `name`, the name of an earlier equal array, or `{}` if `values` is empty.
class ConstantArrayPool {
 public:
  std::string add_array(std::string_view name, std::span<const std::uint32_t> values);
  std::string add_array(std::string_view name, std::span<const double> values);
  std::string add_array(std::string_view name, std::span<const std::string> values);

  /// Returns the array definitions, already formatted.
  [[nodiscard]] std::string format_definitions() const;

 private:
  std::string intern_array(std::string_view type, std::string_view name, std::string_view values);

  std::string definitions_;
  /// Maps the concatenated element type and values of each array to its name.
  std::map<std::string, std::string> names_;
};

/// Return the initializer of a Graph and of a Names, and add the arrays they reference to `arrays`.
/// `emission_kernels` is the expression for Distribution::kernels.
/// A Graph that has `start_cost` is for sum-product, so it always includes its emissions.
std::string format_graph_initializer(const Graph& graph, bool includes_emissions,
                                     ConstantArrayPool& arrays,
                                     std::string_view emission_kernels = "{}");
std::string format_names_initializer(const Model& model, ConstantArrayPool& arrays);

/// Returns a one-sentence summary of `model` for a banner comment.
std::string describe_model_size(const Model& model);

}  // namespace vitgen
