#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/profile/path_sampler.hpp"

namespace vitgen::profile {

/// The residues within which one domain lies. Positions are 0-based and inclusive.
struct Envelope {
  std::size_t first_position;
  std::size_t last_position;

  [[nodiscard]] std::size_t get_length() const { return last_position - first_position + 1; }
};

/// Clusters sampled segments by single linkage, and returns an envelope for each cluster that a
/// quarter of the paths support, by ascending first position. Envelopes may overlap.
std::vector<Envelope> cluster_segments(std::span<const Segment> segments);

}  // namespace vitgen::profile
