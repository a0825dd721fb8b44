// The pipeline of hmmsearch: the MSV, bias, Viterbi and Forward filters, and then domains.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/profile/bias_filter.hpp"
#include "runtime/profile/domain_finder.hpp"
#include "runtime/profile/lazy.hpp"
#include "runtime/profile/msv_filter.hpp"
#include "runtime/profile/viterbi_filter.hpp"

namespace vitgen::profile {

/// Thread-safe. A target's result depends only on that target. The tables of each stage are built
/// when a target first reaches it. Every code must be valid for the profile's molecule.
class ForwardPipeline {
 public:
  ForwardPipeline(const Profile& profile, Isa isa, Backend backend);

  /// Returns the targets that pass every filter, in order; some may have no domain. If
  /// `passed_filter_counts` is not empty, it must be zeros, and receives the number of filters that
  /// each target passed.
  [[nodiscard]] std::vector<ScoredTarget> search_targets(
      std::span<const Residues> targets, const FilterOptions& filters,
      const DomainOptions& domain_options, const Options& options,
      std::span<std::uint8_t> passed_filter_counts = {}) const;

  /// Returns the indices of the targets that pass every filter.
  [[nodiscard]] std::vector<std::size_t> filter_targets(std::span<const Residues> targets,
                                                        const FilterOptions& filters,
                                                        const Options& options) const;

 private:
  /// Runs the filters that precede Forward.
  [[nodiscard]] std::vector<FilterCandidate> select_candidates(
      std::span<const Residues> targets, const FilterOptions& filters, const Options& options,
      std::span<std::uint8_t> passed_filter_counts) const;
  void apply_viterbi_filter(std::span<const Residues> targets, double p_value,
                            const Options& options, std::vector<FilterCandidate>& candidates) const;
  [[nodiscard]] bool passes_forward_filter(const FilterCandidate& candidate, Residues target,
                                           double forward_score, double p_value) const;

  Molecule molecule_;
  std::optional<ScoreDistribution> msv_statistics_;
  std::optional<ScoreDistribution> viterbi_statistics_;
  std::optional<ScoreDistribution> forward_statistics_;
  LogOdds odds_;
  Isa isa_;
  Backend backend_;
  BiasFilter bias_filter_;
  Lazy<MsvFilter> msv_filter_;
  Lazy<ViterbiFilter> viterbi_filter_;
  Lazy<ProbabilityModel> probability_model_;
  Lazy<DomainModel> domain_model_;
};

}  // namespace vitgen::profile
