// The stages of a search. They take whole targets and return scores in bits.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "runtime/profile/kernel_tables.hpp"
#include "runtime/profile/kernels.hpp"
#include "runtime/profile/weights.hpp"

namespace vitgen::profile {

/// Throws Error, naming `target_index`, for a code that is invalid for `molecule`. Returns whether
/// `target` has a stop code.
bool validate_target(Residues target, Molecule molecule, std::size_t target_index);

/// A target and its intermediate result in the search pipeline.
struct Candidate {
  /// Throws Error for a code that is invalid for `molecule`. `target` must not be empty.
  Candidate(const LogOdds& odds, Molecule molecule, Residues target, std::size_t target_index);

  /// The target without its trailing stop code, if it has one.
  Residues residues;
  bool has_stops = false;
  std::size_t index;
  LengthModel length_model;
  /// The result of the most recent stage.
  double relative_score = kImpossibleScore;
};

/// Computes the relative score of each target's best single domain in fixed point.
class FixedPointStage {
 public:
  /// `backend` and `options` must outlive the stage.
  FixedPointStage(Stage stage, const LogOdds& odds, const FixedPointRange& range,
                  const Backend& backend, const Options& options);

  /// A relative score above the weights' `max_relative_score` becomes +inf.
  void score_candidates(std::span<Candidate> candidates) const;

  /// In bits, a bound on |computed - exact| for viterbi_int32, and on exact - computed for
  /// viterbi_filter.
  [[nodiscard]] double compute_error_bound(const Candidate& candidate) const;

  [[nodiscard]] bool is_on_cpu() const { return is_on_cpu_; }

 private:
  Stage stage_;
  double node_count_;
  double max_domain_length_;
  FixedPointWeights weights_;
  std::unique_ptr<Aligner> aligner_;
  bool is_on_cpu_;
};

/// Computes the relative score of a target's best alignment in float64.
class Float64Stage {
 public:
  /// `options` must outlive the stage.
  Float64Stage(const LogOdds& odds, const Backend& backend, const Options& options);

  /// Aligns only within `regions`, which are disjoint, ordered parts of the target.
  /// `domain_reentry_score` is the length model's, or -inf to allow only one domain. If
  /// `improvements` is not null, every new running maximum of the score is appended to it.
  double score_regions(const Candidate& candidate, std::span<const Residues> regions,
                       double domain_reentry_score,
                       std::vector<ScoreImprovement>* improvements = nullptr) const;

 private:
  LoadedKernel<StripesTables<double>> kernel_;
  const Options& options_;
};

}  // namespace vitgen::profile
