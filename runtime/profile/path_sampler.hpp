// Resolves a region that holds several domains, by sampling alignments from its Forward matrix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/profile/forward_backward.hpp"

namespace vitgen::profile {

inline constexpr int kSampledPathCount = 200;

/// One domain of a sampled path. Positions and nodes are 0-based and inclusive.
struct Segment {
  int first_position;
  int last_position;
  int first_node;
  int last_node;
  int path_index;
};

struct SampledPaths {
  /// By path, and by ascending position within a path.
  std::vector<Segment> segments;
  /// Each residue's score in nats under the null2 model, averaged over the paths.
  std::vector<double> null2_scores;
};

/// `matrices` must hold the multihit Forward matrix of `region`. The random numbers are drawn as
/// HMMER draws them, so that the same `seed` gives the same paths.
SampledPaths sample_paths(const ProbabilityModel& model, const DomainModel& domain_model,
                          const ForwardBackward& matrices, const FlankWeights& flanks,
                          Residues region, std::uint32_t seed);

}  // namespace vitgen::profile
