// An auxiliary state emits nothing. With incoming costs a(i) and outgoing costs b(j), it stands for
// the edges from i to j of cost a(i) + b(j).
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "generator/ir/transition_graph.hpp"

namespace vitgen {

/// A candidate auxiliary state. `costs[i]` is a(i), or infinity if state i is not a source.
struct AuxiliaryState {
  std::vector<double> costs;
  std::size_t source_count = 0;
};

/// Returns the auxiliary state whose a(i) are the costs of `edges` less their minimum.
AuxiliaryState create_auxiliary_state(const std::vector<IncomingEdge>& edges,
                                      std::uint32_t state_count);

/// Appends `auxiliary_state` to `graph` and returns its node index.
std::uint32_t add_auxiliary_state(const AuxiliaryState& auxiliary_state, TransitionGraph& graph);

}  // namespace vitgen
