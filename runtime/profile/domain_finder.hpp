// HMMER's domain definition: from the posteriors of a whole target to regions, envelopes,
// alignments and bias-corrected scores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/profile/accuracy_aligner.hpp"
#include "runtime/profile/filter_options.hpp"
#include "runtime/profile/region_counts.hpp"
#include "runtime/profile/segment_clusters.hpp"

namespace vitgen::profile {

struct ScoredTarget {
  Hit hit;
  RegionCounts counts;
};

/// Holds the buffers of one thread.
class DomainFinder {
 public:
  /// The arguments must outlive the finder.
  DomainFinder(const ProbabilityModel& model, const DomainModel& domain_model,
               const DomainOptions& domain_options, const Options& options);

  /// `target_pass` must have just computed `forward_score` for `target`. Leaves Hit::target at 0.
  ScoredTarget find_domains(Residues target, ForwardBackward& target_pass, double forward_score);

 private:
  /// Sums, in nats, over the envelopes that score above their own bias correction.
  struct EnvelopeTotals {
    double score = 0;
    double null2_score = 0;
    std::size_t length = 0;
  };

  void add_residue(const ResiduePosteriors& posteriors);
  void add_region(std::size_t first_position, std::span<const ResiduePosteriors> posteriors);
  void add_clustered_region(Envelope region);
  /// Without `null2_score`, computes it from the envelope's own posteriors.
  void add_envelope(Envelope envelope, std::optional<double> null2_score);
  [[nodiscard]] double compute_null2_score(Residues residues) const;
  [[nodiscard]] double compute_bias(double null2_score) const;

  const ProbabilityModel& model_;
  const DomainModel& domain_model_;
  const DomainOptions& domain_options_;
  ForwardBackward region_pass_;
  AccuracyAligner aligner_;

  Residues target_;
  /// The number of residues that add_residue has received.
  std::size_t position_ = 0;
  /// The posteriors from the last position at which a region could start.
  std::vector<ResiduePosteriors> pending_posteriors_;
  bool is_in_region_ = false;
  double target_null2_score_ = 0;
  EnvelopeTotals totals_;
  ScoredTarget result_;
};

}  // namespace vitgen::profile
