// The textbook Viterbi algorithm in float64, the reference for every engine. It reads a Model
// directly and shares no code with the planner or the kernels. With costs of -log2(probability):
//   cost[0][j] = start[j] + emission[j][o[0]]
//   cost[t][j] = min_i(cost[t-1][i] + transition[i][j]) + emission[j][o[t]]
//   log_prob = -ln(2) * min_j(cost[T-1][j] + end[j])
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "generator/model/model.hpp"
#include "vitgen/result.hpp"
#include "vitgen/sequence.hpp"

namespace vitgen::test {

/// The reference result for one sequence. Ties are broken towards the lowest state index.
struct ExpectedResult : Decoding {
  /// S in the error bound: the sum of the absolute costs along the best path, in nats.
  double magnitude = 0;
  /// For each state, -log2 of the best probability of ending in it, without end weights.
  std::vector<double> costs{};
  /// S for each of `costs`, in bits.
  std::vector<double> cost_magnitudes{};
};

/// The log-probability of one path and its sum of absolute costs, both in nats.
struct PathScore {
  double log_prob = 0;
  double magnitude = 0;
};

class Oracle {
 public:
  explicit Oracle(Model model);

  [[nodiscard]] ExpectedResult decode_sequence(Sequence sequence) const;
  /// Like `decode_sequence` without the path. Memory use is independent of the sequence length.
  [[nodiscard]] ExpectedResult score_sequence(Sequence sequence) const;
  /// `path` must have one valid state per step.
  [[nodiscard]] PathScore score_path(Sequence sequence, std::span<const State> path) const;

  [[nodiscard]] const Model& get_model() const { return model_; }

 private:
  [[nodiscard]] ExpectedResult run_viterbi(Sequence sequence, bool needs_path) const;
  [[nodiscard]] double get_emission_cost(Sequence sequence, std::size_t step, State state) const;
  [[nodiscard]] double get_transition_cost(State from, State to) const;

  Model model_;
  /// Costs in bits, indexed by edge and by [code][state], respectively.
  std::vector<double> edge_costs_;
  std::vector<std::vector<double>> emission_costs_;
};

}  // namespace vitgen::test
