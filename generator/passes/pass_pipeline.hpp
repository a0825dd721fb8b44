#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "generator/ir/transition_graph.hpp"
#include "generator/ir/weighted_model.hpp"

namespace vitgen {

enum class StateOrder : std::uint8_t { original, locality, indegree };
/// A second permutation, for states that are already ordered along a chain or band.
enum class ChainOrder : std::uint8_t { forward, reversed, striped };
enum class Factoring : std::uint8_t { none, rank_one_blocks, rank_one_and_high_indegree };

/// Selects the optional passes. A kernel planner estimates the cycles of several selections.
struct PassOptions {
  bool densifies = false;
  StateOrder state_order = StateOrder::original;
  ChainOrder chain_order = ChainOrder::forward;
  /// The lane count of a vector, for ChainOrder::striped.
  std::uint32_t stripe_count = 1;
  bool transposes = false;
  Factoring factoring = Factoring::none;
};

/// Receives the name and the result of each pass that runs.
using PassObserver = std::function<void(std::string_view pass_name, const TransitionGraph& graph)>;

/// The only caller of the passes: it fixes their order for every back end. It keeps the results
/// that several selections share, so one thread at a time may use it.
class PassPipeline {
 public:
  PassPipeline(const WeightedModel& model, const Arithmetic& arithmetic,
               PassObserver observer = {});

  /// Returns the graph after the mandatory passes.
  [[nodiscard]] const TransitionGraph& get_reachable_graph() const { return reachable_graph_; }
  /// Returns the graph after the mandatory passes and those that `options` selects.
  [[nodiscard]] TransitionGraph run_passes(const PassOptions& options);

 private:
  Arithmetic arithmetic_;
  PassObserver observer_;
  TransitionGraph reachable_graph_;
  std::optional<TransitionGraph> locality_graph_;
};

}  // namespace vitgen
