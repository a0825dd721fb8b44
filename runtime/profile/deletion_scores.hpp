#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace vitgen::profile {

/// Sums of delete-to-delete scores over runs of nodes, where a run is the nodes of one lane of one
/// strip. The sums are exact, in the weights' units.
class DeletionScores {
 public:
  /// `extension_scores` has each node's extend_deletion. Its size is a multiple of `nodes_per_run`.
  DeletionScores(std::span<const double> extension_scores, std::size_t nodes_per_run);

  /// The sum from the first node of the run that contains `node`, up to but excluding `node`.
  [[nodiscard]] double get_prefix_sum(std::size_t node) const { return prefix_sums_[node]; }
  /// The maximum of the sums from that first node to `node` or any later node, in any run.
  [[nodiscard]] double get_max_prefix_sum(std::size_t node) const { return max_prefix_sums_[node]; }
  /// The sum over `run_count` whole runs, starting at `first_run`.
  [[nodiscard]] double sum_runs(std::size_t first_run, std::size_t run_count) const;

  /// Returns the StripesPlan::eager_stripe_count that minimises the expected number of operations
  /// on non-homologous targets. `scale` is the number of units per bit.
  [[nodiscard]] std::size_t choose_eager_stripe_count(std::size_t strip_count, double scale) const;

 private:
  std::size_t nodes_per_run_;
  std::vector<double> prefix_sums_;
  std::vector<double> max_prefix_sums_;
  std::vector<double> run_sums_;
};

}  // namespace vitgen::profile
