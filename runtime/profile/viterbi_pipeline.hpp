#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/profile/lazy.hpp"
#include "runtime/profile/msv_filter.hpp"
#include "runtime/profile/stages.hpp"
#include "vitgen/search.hpp"

namespace vitgen::profile {

/// Computes exact Viterbi, MSV or SSV scores in stages. Which stage gives a target's final score
/// depends only on that target, so the score is the same in any batch and for any Selection. Only a
/// target that is split into windows uses the threads of `options`.
class ViterbiPipeline {
 public:
  ViterbiPipeline(const Profile& profile, const SearchOptions& options, Backend backend);

  /// Every hit has Strand::plus. Target indices start at `first_index`.
  [[nodiscard]] std::vector<Hit> search_targets(std::span<const Residues> targets,
                                                std::size_t first_index, const Selection& selection,
                                                const Options& options) const;
  [[nodiscard]] std::vector<Domain> find_domains(Residues target, const Options& options) const;

 private:
  [[nodiscard]] bool should_use_windows(Residues target) const;
  void apply_msv_filter(std::span<const Residues> targets, std::size_t first_index,
                        std::vector<Candidate>& candidates) const;
  void apply_viterbi_filter(std::vector<Candidate>& candidates, double min_bits) const;
  void compute_exact_scores(std::span<Candidate> candidates) const;
  /// Returns regions that contain the best alignment; none if its score must be below `min_bits`.
  [[nodiscard]] std::vector<Residues> find_regions(const Candidate& candidate, double min_bits,
                                                   const Options& options) const;

  [[nodiscard]] double get_domain_reentry_score(const Candidate& candidate) const;
  /// Given an upper bound `relative_score` on any single domain: whether the best alignment can
  /// have a second domain, and whether it can score at least `min_bits`.
  [[nodiscard]] bool can_have_multiple_domains(const Candidate& candidate,
                                               double relative_score) const;
  [[nodiscard]] bool can_reach_threshold(const Candidate& candidate, double relative_score,
                                         double min_bits) const;

  [[nodiscard]] const FixedPointStage& get_fixed_point_stage(Stage stage) const;
  [[nodiscard]] const Float64Stage& get_float64_stage() const {
    return float64_stage_.get_or_create(odds_, backend_, options_);
  }

  Molecule molecule_;
  bool is_single_domain_;
  std::optional<ScoreDistribution> statistics_;
  std::optional<ScoreDistribution> ungapped_statistics_;
  LogOdds odds_;
  FixedPointRange range_;
  bool uses_fixed_point_;
  Options options_;
  Backend backend_;
  Lazy<MsvFilter> msv_filter_;
  Lazy<FixedPointStage> viterbi_filter_;
  Lazy<FixedPointStage> int32_stage_;
  Lazy<Float64Stage> float64_stage_;
};

}  // namespace vitgen::profile
