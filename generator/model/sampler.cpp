#include "generator/model/sampler.hpp"

#include <algorithm>
#include <string>

#include "vitgen/error.hpp"

namespace vitgen {

void Sampler::CategoricalTable::append_outcome(std::size_t row, std::uint32_t outcome,
                                               double probability) {
  row_offsets.resize(row + 1, outcomes.size());
  cumulative_weights.push_back(
      (outcomes.size() > row_offsets[row] ? cumulative_weights.back() : 0) + probability);
  outcomes.push_back(outcome);
  weights.push_back(probability);
}

void Sampler::CategoricalTable::finalize_rows(std::size_t row_count) {
  row_offsets.resize(row_count + 1, outcomes.size());
}

Sampler::Sampler(const Model& model, std::uint64_t length, std::uint64_t seed)
    : state_count_(model.states.size()), length_(length), random_engine_(seed) {
  if (model.reads_scores())
    throw Error("the model has no emissions, so it has no observations to sample");
  for (const Model::Edge& edge : model.edges)
    transitions_.append_outcome(edge.from, edge.to, edge.probability);
  for (State state = 0; state < state_count_; ++state) {
    if (model.start[state] > 0)
      transitions_.append_outcome(state_count_, state, model.start[state]);
  }
  transitions_.finalize_rows(state_count_ + 1);
  for (const auto& [state, symbol, p] : model.emissions)
    emissions_.append_outcome(state, symbol, p);
  emissions_.finalize_rows(state_count_);
  compute_reachability(model);
}

void Sampler::compute_reachability(const Model& model) {
  std::vector<bool> can_emit(state_count_, model.reads_features());
  std::vector<bool> row(state_count_);
  for (const Model::Emission& emission : model.emissions) can_emit[emission.state] = true;
  for (State state = 0; state < state_count_; ++state)
    row[state] = can_emit[state] && model.end[state] > 0;

  // Most models converge within a few rows. A periodic model never does, so bound the work.
  const std::uint64_t max_row_count =
      (std::uint64_t{1} << 27U) / (state_count_ + model.edges.size() + 16);
  for (;; ++last_reachability_row_) {
    reachability_.insert(reachability_.end(), row.begin(), row.end());
    std::vector<bool> predecessor_row(state_count_);
    for (const Model::Edge& edge : model.edges) {
      if (row[edge.to] && can_emit[edge.from]) predecessor_row[edge.from] = true;
    }
    if (predecessor_row == row || last_reachability_row_ >= length_ ||
        last_reachability_row_ > max_row_count)
      return;
    row = last_reachability_row_ == max_row_count ? can_emit : predecessor_row;
  }
}

bool Sampler::can_reach_end(State state, std::uint64_t remaining_step_count) const {
  return reachability_[(std::min(remaining_step_count, last_reachability_row_) * state_count_) +
                       state];
}

/// The C++ standard specifies the engine's output, but not that of its distributions.
double Sampler::sample_uniform() { return static_cast<double>(random_engine_() >> 11U) * 0x1p-53; }

std::uint32_t Sampler::sample_outcome(const CategoricalTable& table, std::size_t row) {
  std::size_t index = table.row_offsets[row];
  std::size_t count = table.row_offsets[row + 1] - index;
  const double target = sample_uniform() * table.cumulative_weights[index + count - 1];
  // The binary search is branchless, because its comparisons are unpredictable.
  for (; count > 1; count -= count / 2) {
    index += static_cast<std::size_t>(table.cumulative_weights[index + (count / 2) - 1] <= target) *
             (count / 2);
  }
  return table.outcomes[index];
}

State Sampler::sample_next_state() {
  const std::size_t first = transitions_.row_offsets[state_];
  const std::size_t last = transitions_.row_offsets[state_ + 1];
  if (first < last) {
    if (const State state = sample_outcome(transitions_, state_);
        can_reach_end(state, remaining_step_count_))
      return state;
  }
  // Resample among the states that can reach an end, which preserves their relative probabilities.
  State state = kNoState;
  double total_weight = 0;
  for (std::size_t i = first; i < last; ++i) {
    if (!can_reach_end(transitions_.outcomes[i], remaining_step_count_)) continue;
    total_weight += transitions_.weights[i];
    if (state == kNoState || sample_uniform() * total_weight < transitions_.weights[i])
      state = transitions_.outcomes[i];
  }
  if (state == kNoState) {
    throw Error("found no sequence of length " + std::to_string(length_) +
                " that the model can emit; try another length");
  }
  return state;
}

State Sampler::sample_state() {
  if (remaining_step_count_ == 0) {
    remaining_step_count_ = length_;
    state_ = static_cast<State>(state_count_);
  }
  --remaining_step_count_;
  state_ = sample_next_state();
  return state_;
}

void Sampler::sample_symbols(std::span<Symbol> symbols) {
  for (Symbol& symbol : symbols) symbol = sample_outcome(emissions_, sample_state());
}

}  // namespace vitgen
