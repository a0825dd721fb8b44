#pragma once

#include <cstdint>

#include "generator/ir/transition_graph.hpp"
#include "generator/ir/weighted_model.hpp"

namespace vitgen {

/// The measures that prevent fixed-point costs from overflowing.
struct RenormalizationSchedule {
  /// The number of steps between two renormalizations: a power of two, at most 64.
  std::uint32_t interval = 64;
  /// Whether every step must also clamp its costs to the saturation cost.
  bool needs_saturation = false;
};

/// `graph` must have no auxiliary states. The result remains valid after any pass transforms it.
RenormalizationSchedule choose_renormalization_schedule(const WeightedModel& model,
                                                        const TransitionGraph& graph,
                                                        const Arithmetic& arithmetic);

}  // namespace vitgen
