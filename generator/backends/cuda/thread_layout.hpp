#pragma once

#include <cstddef>
#include <vector>

#include "generator/backends/cuda/plan_types.hpp"
#include "generator/ir/transition_graph.hpp"

namespace vitgen::cuda {

/// The assignment of a transition graph to the threads of a task. Each thread owns consecutive
/// nodes, so a chain or band reads from other threads only at the ends of a thread's range. See
/// templates/cuda/plan.hpp for the terms.
struct ThreadLayout {
  struct Target {
    Index index = 0;
    bool is_continuation = false;
    std::vector<BasicTerm<double>> terms{};
    Index irregular_range_index = kNoIndex;
  };

  Index thread_count = 1;
  Index slot_count = 1;
  /// The size of the exchange buffer, in costs.
  Index exchange_size = 0;
  std::vector<SharedSlot> shared_slots{};
  std::vector<Target> auxiliary_states{};
  std::vector<Target> targets{};
  /// See DeviceKernel.
  std::vector<double> weights{};
  std::vector<Index> irregular_edge_offsets{};
  std::vector<Index> irregular_edge_sources{};
  std::vector<double> irregular_edge_weights{};

  [[nodiscard]] std::size_t count_terms() const;
  [[nodiscard]] Index get_weight_count() const {
    return static_cast<Index>(weights.size() / thread_count);
  }
};

/// If `uses_terms` is false, every edge is irregular and the code size does not depend on `graph`,
/// which must then have no auxiliary states. `saturation_cost` is the weight of an absent edge.
ThreadLayout build_thread_layout(const TransitionGraph& graph, Index thread_count, bool uses_terms,
                                 double saturation_cost);

}  // namespace vitgen::cuda
