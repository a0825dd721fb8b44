// The transition graph topologies that tests and benchmarks generate.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "generator/model/model.hpp"
#include "tests/support/random.hpp"

namespace vitgen::test {

enum class GraphShape : std::uint8_t {
  dense,               ///< A complete graph.
  self_loop_dominant,  ///< Complete, with self-loops that last about 1,000 steps. Its name is
                       ///< "sticky".
  banded,              ///< Edges i -> j for |i - j| <= 3.
  chain,               ///< Edges i -> i and i -> (i + 1) mod N.
  hub,            ///< The paper's: a chain whose states link to and from state 0, and to a sink.
  sparse,         ///< About 4 edges per state, to random targets.
  left_to_right,  ///< Edges from i to i, i + 1 and i + 2. State 0 is the only start state.
  absorbing,      ///< Like `self_loop_dominant`, but the last state has only its self-loop.
  cycle,          ///< Only edges i -> (i + 1) mod N, so rows never converge to rank one.
  disconnected,   ///< Two complete components with no edge between them.
  vocabulary,     ///< Complete, with about 3 emitting states per symbol, as in a tagger.
  ties,           ///< Complete, with every value 1/2 or 1/4, so that many paths tie exactly.
};

inline constexpr std::array kGraphShapes{GraphShape::dense,         GraphShape::self_loop_dominant,
                                         GraphShape::banded,        GraphShape::chain,
                                         GraphShape::hub,           GraphShape::sparse,
                                         GraphShape::left_to_right, GraphShape::absorbing,
                                         GraphShape::cycle,         GraphShape::disconnected,
                                         GraphShape::vocabulary,    GraphShape::ties};

std::string_view get_shape_name(GraphShape shape);

/// The inverse of `get_shape_name`. Throws Error for an unknown `name`.
GraphShape parse_shape(std::string_view name);

/// Returns a random positive weight from the distribution that `shape` uses.
double sample_weight(GraphShape shape, Random& random);

/// Returns the outgoing edges of `from`, sorted by target; there is at least one. Their weights sum
/// to 1, except for `ties`, and for `hub`, whose rows are not normalized in the paper either.
std::vector<Model::Edge> create_random_row(GraphShape shape, std::uint32_t state_count,
                                           std::uint32_t from, Random& random);

}  // namespace vitgen::test
