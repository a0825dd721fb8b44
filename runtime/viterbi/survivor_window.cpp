#include "runtime/viterbi/survivor_window.hpp"

#include <utility>
#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

/// A window of up to this many steps is searched after every input block.
constexpr std::size_t kSearchBackoffThreshold = 256;

}  // namespace

void SurvivorWindow::reset_window(Row initial_row) {
  initial_row_ = std::move(initial_row);
  observations_.clear();
  rows_.clear();
  next_search_length_ = 0;
}

Row SurvivorWindow::append_steps(const Runner& runner, const std::byte* observations,
                                 std::size_t step_count, const Row& previous_row) {
  VITGEN_ASSERT(step_count > 0);
  VITGEN_ASSERT(previous_row.empty() || previous_row.size() == graph_.state_count);
  observations_.insert(observations_.end(), observations,
                       observations + step_count * graph_.get_step_bytes());
  const std::size_t old_size = rows_.size();
  rows_.resize(old_size + step_count * graph_.state_count);
  Task task{.observations = observations,
            .length = step_count,
            .initial_row = previous_row.empty() ? nullptr : previous_row.data(),
            .step_rows = &rows_[old_size]};
  run_single_task(runner, task, Precision::float64);
  return {rows_.end() - graph_.state_count, rows_.end()};
}

std::span<const double> SurvivorWindow::get_row(std::size_t step_count) const {
  return step_count == 0
             ? initial_row_
             : std::span(rows_).subspan((step_count - 1) * graph_.state_count, graph_.state_count);
}

std::optional<SurvivorWindow::MergePoint> SurvivorWindow::find_merge_point() {
  if (get_length() == 0 || get_length() < next_search_length_) return std::nullopt;
  std::vector<State> survivors;
  const std::span<const double> last_row = get_row(get_length());
  for (State state = 0; state < graph_.state_count; ++state) {
    if (last_row[state] != kInfinity) survivors.push_back(state);
  }
  std::vector<std::size_t> visited_at_step(graph_.state_count, 0);
  std::size_t step_count = get_length();
  for (; survivors.size() > 1 && step_count > (initial_row_.empty() ? 1 : 0); --step_count) {
    std::size_t survivor_count = 0;
    for (const State state : survivors) {
      const State previous_state = find_predecessor_in_row(get_row(step_count - 1), state, graph_);
      if (std::exchange(visited_at_step[previous_state], step_count) != step_count)
        survivors[survivor_count++] = previous_state;
    }
    survivors.resize(survivor_count);
  }
  const std::size_t searched_length = get_length() - (survivors.size() == 1 ? step_count : 0);
  next_search_length_ =
      searched_length > kSearchBackoffThreshold ? searched_length + searched_length / 8 : 0;
  if (survivors.size() != 1) return std::nullopt;
  return MergePoint{step_count, survivors.front()};
}

State SurvivorWindow::extract_path(const MergePoint& merge_point, std::vector<State>& path) {
  VITGEN_ASSERT(merge_point.step_count <= get_length() && merge_point.state < graph_.state_count);
  path.resize(merge_point.step_count);
  State state = merge_point.state;
  for (std::size_t step = merge_point.step_count; step-- > 0;) {
    path[step] = state;
    state =
        get_row(step).empty() ? kNoState : find_predecessor_in_row(get_row(step), state, graph_);
  }
  if (merge_point.step_count == 0) return state;
  initial_row_ = make_unit_row(graph_.state_count, merge_point.state);
  observations_.erase(observations_.begin(),
                      observations_.begin() + static_cast<std::ptrdiff_t>(merge_point.step_count *
                                                                          graph_.get_step_bytes()));
  rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(merge_point.step_count *
                                                                         graph_.state_count));
  return state;
}

}  // namespace vitgen
