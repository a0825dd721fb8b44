// Runs the Forward and Backward kernels. Scores are in nats.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "runtime/profile/probability_model.hpp"
#include "vitgen/options.hpp"

namespace vitgen::profile {

/// The flank transitions for a target of `length` residues: any number of domains, or exactly one.
FlankWeights create_multihit_flanks(std::size_t length);
FlankWeights create_unihit_flanks(std::size_t length);

/// The score of `length` residues under HMMER's first null model.
double compute_null_score(std::size_t length);

/// The posteriors of the special states at one residue.
struct ResiduePosteriors {
  /// That a domain begins at the residue, and that one ends at it.
  float begin;
  float end;
  /// That state N emits the residue, and that J or C does.
  float leading_flank;
  float trailing_flank;
};

/// Holds the buffers of one thread. Each call invalidates the results of the previous one.
class ForwardBackward {
 public:
  /// `model` and `options` must outlive the object.
  ForwardBackward(const ProbabilityModel& model, const Options& options);

  /// Computes the multihit Forward score of a whole target, in memory that does not grow with it.
  double score_target(Residues target);
  /// Passes the posteriors of the target of the preceding score_target call to `consume`, in blocks
  /// and in order. Blocks are recomputed from checkpoints, so `consume` may use another object
  /// only.
  void decode_target(const std::function<void(std::span<const ResiduePosteriors>)>& consume);

  /// Fills the Forward matrix of `residues`, and returns their score.
  double fill_matrix(Residues residues, const FlankWeights& flanks);
  /// Converts that matrix to posteriors, and returns those of the special states.
  std::span<const ResiduePosteriors> decode_matrix();

  /// Row 0 precedes the first residue.
  [[nodiscard]] const float* get_matrix_row(std::size_t row) const {
    return matrix_.data() + row * model_.get_matrix_row_size();
  }
  [[nodiscard]] std::span<const SpecialStates> get_forward_states() const {
    return forward_states_;
  }
  /// After decode_matrix: the expected number of residues that the match state of `node` emits.
  [[nodiscard]] float get_match_usage(std::size_t node) const {
    const std::size_t stripe_count = model_.get_stripe_count();
    return match_usage_[node % stripe_count * model_.lane_count + node / stripe_count];
  }

 private:
  /// The state of a recurrence between two blocks.
  struct RunningRow {
    SpecialStates states;
    AlignedVector<float> cells;
  };

  void start_sequence(Residues residues, const FlankWeights& flanks);
  [[nodiscard]] RunningRow create_forward_row() const;
  [[nodiscard]] RunningRow create_backward_row() const;
  [[nodiscard]] std::size_t get_block_count() const;
  [[nodiscard]] Residues get_block(std::size_t block_index) const;
  void run_forward(Residues residues, RunningRow& row, float* matrix = nullptr);
  void run_backward(Residues residues, RunningRow& row, float* matrix = nullptr);
  double finish_forward(const RunningRow& row);
  std::span<const ResiduePosteriors> compute_posteriors();

  const ProbabilityModel& model_;
  const Options& options_;
  std::size_t block_length_;
  Residues residues_;
  FlankWeights flanks_{};
  /// The Forward states of the last row.
  SpecialStates final_states_{};
  std::vector<SpecialStates> forward_states_;
  std::vector<SpecialStates> backward_states_;
  std::vector<ResiduePosteriors> posteriors_;
  AlignedBuffer<float> matrix_;
  AlignedVector<float> match_usage_;
};

}  // namespace vitgen::profile
