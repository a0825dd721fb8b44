// A profile as odds and probabilities, in the layouts of the float32 kernels and of scalar code.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "runtime/profile/log_odds.hpp"
#include "runtime/profile/probability_kernels.hpp"
#include "runtime/support/aligned_memory.hpp"

namespace vitgen::profile {

/// The weights of every node in one semiring. `plan` points into the object, so it cannot be moved.
struct StripedWeights {
  /// With `is_max_plus`, every positive weight of `weights` becomes 0, and the others -inf.
  StripedWeights(std::vector<NodeWeights<float>> weights, std::size_t lane_count, bool is_max_plus);
  StripedWeights(const StripedWeights&) = delete;
  StripedWeights& operator=(const StripedWeights&) = delete;

  /// In node order, padded to fill every lane.
  std::vector<NodeWeights<float>> nodes;
  /// For each node, the product of extend_deletion over the earlier nodes of its lane.
  std::vector<float> deletion_prefixes;
  AlignedVector<float> striped_nodes;
  AlignedVector<float> preceding_lane_products;
  AlignedVector<float> following_lane_products;
  ProbabilityPlan plan{};
};

/// Where a node's values are in a matrix row, in floats.
struct CellOffsets {
  Index match;
  Index insertion;
  Index local_deletion;
  Index incoming_deletion;
};

struct ProbabilityModel {
  ProbabilityModel(const LogOdds& odds, Isa isa);

  [[nodiscard]] std::size_t get_node_count() const { return exit_factors.size(); }
  [[nodiscard]] std::size_t get_stripe_count() const { return weights.plan.stripe_count; }
  /// In floats.
  [[nodiscard]] std::size_t get_matrix_row_size() const {
    return count_matrix_row_vectors(weights.plan.stripe_count) * lane_count;
  }

  const ProbabilityKernels& kernels;
  std::size_t lane_count;
  /// The factor by which each node's `match` cell exceeds its true Forward value.
  std::vector<double> exit_factors;
  StripedWeights weights;
  AlignedVector<float> emissions;
  std::vector<CellOffsets> cell_offsets;
};

/// A value for each residue code.
using CodeValues = std::array<double, kTargetLetters.size()>;

/// The tables that only the targets which pass every filter need.
struct DomainModel {
  DomainModel(const ProbabilityModel& model, const LogOdds& odds, Molecule molecule);

  StripedWeights accuracy_weights;
  /// Element k is the sum over the nodes before k of their odds in the null2 model, where an
  /// ambiguity code has the unweighted mean of its residues' odds, and the stop code has 1.
  std::vector<CodeValues> odds_prefix_sums;
};

/// Returns the nodes in the order in which HMMER's four-lane kernels visit them, with padding
/// nodes. Sampling and tie-breaking follow it, so that the same seed gives the same domains.
std::vector<Index> list_nodes_in_hmmer_order(std::size_t node_count);

}  // namespace vitgen::profile
