#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/random.hpp"
#include "vitgen/profile.hpp"

namespace vitgen::test {

enum class ProfileStyle : std::uint8_t {
  /// Similar to Pfam profiles.
  typical,
  /// Gap costs near 0, so that deletions cross many lanes.
  low_gap_cost,
  /// Some emissions and gap transitions have probability 0.
  sparse,
  /// Some transitions into match states also have probability 0, which rules out fixed point.
  impossible_matches
};

Profile create_random_profile(Random& random, std::size_t node_count, ProfileStyle style,
                              Molecule molecule);

/// Samples uniformly from the unambiguous residues.
std::string sample_residues(Random& random, Molecule molecule, std::size_t length);

/// Samples the emissions of nodes `first_node` to `last_node` (1-based), with occasional gaps.
std::string sample_domain(Random& random, const Profile& profile, std::size_t first_node,
                          std::size_t last_node);

/// Lengths range from 0 to about `max_length`. Some have domains, ambiguity letters or stops.
std::vector<std::string> sample_targets(Random& random, const Profile& profile,
                                        std::size_t target_count, std::size_t max_length);

/// Returns `profile` as a HMMER3/f file, with every number at full precision.
std::string format_hmmer_text(const Profile& profile);

}  // namespace vitgen::test
