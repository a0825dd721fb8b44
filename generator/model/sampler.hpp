#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "generator/model/model.hpp"
#include "vitgen/contract.hpp"

namespace vitgen {

/// Samples fixed-length sequences from a model. Each row is normalized by its sum, and states that
/// cannot reach an end state in the remaining steps are excluded. A given seed produces the same
/// sequences on every platform.
class Sampler {
 public:
  /// `model` must hold probabilities, not logarithms. Throws Error if it reads per-step scores.
  Sampler(const Model& model, std::uint64_t length, std::uint64_t seed);

  /// Fills `symbols` with the next symbols; every `length` consecutive symbols form one sequence.
  /// Throws Error if the sampled path cannot be extended to `length` steps.
  void sample_symbols(std::span<Symbol> symbols);

  /// Advances the path by one step, as `sample_symbols` does, and returns its state.
  State sample_state();

 private:
  /// One categorical distribution per row, in compressed sparse row layout.
  struct CategoricalTable {
    std::vector<std::size_t> row_offsets{0};
    std::vector<std::uint32_t> outcomes;
    std::vector<double> weights;
    /// The inclusive prefix sums of `weights` within each row.
    std::vector<double> cumulative_weights;

    void append_outcome(std::size_t row, std::uint32_t outcome, double probability);
    void finalize_rows(std::size_t row_count);
  };

  void compute_reachability(const Model& model);
  [[nodiscard]] bool can_reach_end(State state, std::uint64_t remaining_step_count) const;
  double sample_uniform();
  std::uint32_t sample_outcome(const CategoricalTable& table, std::size_t row);
  State sample_next_state();

  std::size_t state_count_;
  std::uint64_t length_;
  /// Row `state_count_` contains the start probabilities.
  CategoricalTable transitions_;
  CategoricalTable emissions_;
  /// Row r marks the states that can be followed by exactly r more steps and then end:
  ///   R[0][i] = can_emit[i] && end[i] > 0
  ///   R[r][i] = can_emit[i] && any(R[r-1][j] for each edge i -> j)
  /// The last row is used for every larger r.
  std::vector<bool> reachability_;
  std::uint64_t last_reachability_row_ = 0;
  std::mt19937_64 random_engine_;
  State state_ = 0;
  std::uint64_t remaining_step_count_ = 0;
};

}  // namespace vitgen
