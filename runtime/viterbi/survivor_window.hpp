#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "runtime/core/cost_row.hpp"

namespace vitgen {

/// The latest steps of a stream with the float64 row after each. It is used to find where the
/// survivor paths (the best paths into all possible states) merge.
class SurvivorWindow {
 public:
  explicit SurvivorWindow(const Graph& graph) : graph_(graph) {}

  /// Removes all steps. `initial_row` precedes the next step; it is empty at a sequence's start.
  void reset_window(Row initial_row);

  /// Runs `step_count` more steps from `previous_row`, which is empty at the start of a sequence,
  /// and returns the resulting row.
  Row append_steps(const Runner& runner, const std::byte* observations, std::size_t step_count,
                   const Row& previous_row);

  /// All survivor paths are in `state` after the first `step_count` steps of the window.
  struct MergePoint {
    std::size_t step_count;
    State state;
  };
  /// Returns the latest merge point. After a long search, the next is deferred until the searched
  /// length has grown by 1/8, so the total time is linear even if the paths never merge.
  std::optional<MergePoint> find_merge_point();

  /// Removes the steps up to `merge_point`, writes their states to `path`, and returns the state
  /// that precedes them.
  State extract_path(const MergePoint& merge_point, std::vector<State>& path);

  [[nodiscard]] std::size_t get_length() const {
    return observations_.size() / graph_.get_step_bytes();
  }
  [[nodiscard]] std::span<const std::byte> get_observations() const { return observations_; }
  [[nodiscard]] const Row& get_initial_row() const { return initial_row_; }

 private:
  /// Returns the row after the first `step_count` steps.
  [[nodiscard]] std::span<const double> get_row(std::size_t step_count) const;

  const Graph& graph_;
  Row initial_row_;
  std::vector<std::byte> observations_;
  std::vector<double> rows_;
  std::size_t next_search_length_ = 0;
};

}  // namespace vitgen
