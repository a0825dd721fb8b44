#pragma once

#include <cstdint>
#include <iosfwd>
#include <vector>

#include "generator/model/model.hpp"
#include "tests/support/graph_shapes.hpp"

namespace vitgen::test {

/// The parameters of a random model. Equal parameters produce equal models.
struct ModelParameters {
  GraphShape shape = GraphShape::dense;
  std::uint32_t state_count = 4;
  /// 4 selects DNA and 20 protein, with their ambiguity codes; other alphabets are "0", "1"...
  /// With 0, the model reads per-step scores.
  std::uint32_t symbol_count = 4;
  std::uint64_t seed = 1;
  /// Sets each value to 0 with probability 0.2, which can create unreachable states and impossible
  /// sequences.
  bool has_zeros = false;
  /// Scales each value down, with probability 0.1, by up to 300 orders of magnitude.
  bool has_tiny_values = false;
  /// Applies a random permutation to the states.
  bool is_shuffled = false;
  bool has_end_weights = false;
  /// For per-step scores, the number of columns that the states share. 0 means one per state.
  std::uint32_t column_count = 0;
};

/// Formats `parameters` for test failure messages.
std::ostream& operator<<(std::ostream& stream, const ModelParameters& parameters);

Model create_random_model(const ModelParameters& parameters);

/// Returns one parameter set for each combination of a shape and an element of `state_counts`. The
/// other members are sampled using `seed`.
std::vector<ModelParameters> create_parameter_sets(const std::vector<std::uint32_t>& state_counts,
                                                   std::uint64_t seed);

}  // namespace vitgen::test
