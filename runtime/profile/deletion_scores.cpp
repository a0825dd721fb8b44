#include "runtime/profile/deletion_scores.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "vitgen/cost_units.hpp"

namespace vitgen::profile {
namespace {

/// The probability that a deletion enters a run with a score above `begin`. It halves for each bit
/// by which the deletion's score then falls.
constexpr double kIncomingDeletionProbability = 0.03;
/// The cost, in vector operations, of the prefix scan across lanes and its mispredicted branch.
constexpr double kLazyCorrectionOperations = 120;

}  // namespace

DeletionScores::DeletionScores(std::span<const double> extension_scores, std::size_t nodes_per_run)
    : nodes_per_run_(nodes_per_run),
      prefix_sums_(extension_scores.size()),
      max_prefix_sums_(extension_scores.size()),
      run_sums_(extension_scores.size() / nodes_per_run) {
  double running_max = -kInfinity;
  for (std::size_t run = run_sums_.size(); run-- > 0;) {
    const std::size_t first_node = run * nodes_per_run;
    for (std::size_t node = first_node; node < first_node + nodes_per_run; ++node) {
      prefix_sums_[node] = run_sums_[run];
      run_sums_[run] += extension_scores[node];
    }
    running_max += run_sums_[run];
    for (std::size_t node = first_node + nodes_per_run; node-- > first_node;) {
      max_prefix_sums_[node] = running_max = std::max(running_max, prefix_sums_[node]);
    }
  }
}

double DeletionScores::sum_runs(std::size_t first_run, std::size_t run_count) const {
  const auto runs = std::span(run_sums_).subspan(first_run, run_count);
  return std::accumulate(runs.begin(), runs.end(), 0.0);
}

std::size_t DeletionScores::choose_eager_stripe_count(std::size_t strip_count, double scale) const {
  std::size_t best_count = 0;
  double min_operations = kInfinity;
  for (std::size_t eager_count = 0;
       eager_count < nodes_per_run_ && 2 * static_cast<double>(eager_count) < min_operations;
       ++eager_count) {
    double expected_corrections = 0;
    for (std::size_t node = nodes_per_run_ + eager_count; node < max_prefix_sums_.size();
         node += nodes_per_run_) {
      expected_corrections += kIncomingDeletionProbability *
                              std::exp2(max_prefix_sums_[node] / scale) /
                              static_cast<double>(strip_count);
    }
    const double operations =
        2 * static_cast<double>(eager_count) +
        expected_corrections *
            (kLazyCorrectionOperations + 4 * static_cast<double>(nodes_per_run_ - eager_count));
    if (operations < min_operations) best_count = eager_count;
    min_operations = std::min(min_operations, operations);
  }
  return best_count;
}

}  // namespace vitgen::profile
