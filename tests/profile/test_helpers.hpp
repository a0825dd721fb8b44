#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

#include "tests/profile/random_profile.hpp"
#include "vitgen/search.hpp"

namespace vitgen::test {

/// Targets as text and as the residue codes that a Searcher takes.
struct EncodedTargets {
  EncodedTargets(const Searcher& searcher, std::vector<std::string> texts)
      : letters(std::move(texts)) {
    for (const std::string& text : letters) codes.push_back(searcher.encode(text));
    views.assign(codes.begin(), codes.end());
  }

  std::vector<std::string> letters;
  std::vector<std::vector<std::uint8_t>> codes;
  std::vector<Residues> views;
};

/// Profiles with node counts around each lane count, in every ProfileStyle, for DNA and protein.
inline std::vector<Profile> create_test_profiles(Random& random) {
  std::vector<Profile> profiles;
  for (const std::size_t node_count :
       {1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 97, 128, 191, 257, 330, 700}) {
    const std::size_t index = profiles.size();
    profiles.push_back(create_random_profile(random, node_count,
                                             static_cast<ProfileStyle>((index + index / 4) % 4),
                                             index % 3 == 2 ? Molecule::dna : Molecule::protein));
  }
  return profiles;
}

/// Parses a report field. Unlike std::stod, it accepts subnormal P-values.
inline double parse_double(const std::string& text) { return std::strtod(text.c_str(), nullptr); }

/// Checks the documented error bound, 0.001 + 2e-6 |expected| bits.
inline testing::AssertionResult is_within_score_tolerance(double actual, double expected) {
  if (actual == expected || (std::isfinite(expected) &&
                             std::abs(actual - expected) <= 0.001 + 2e-6 * std::abs(expected))) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << actual << " bits, where float64 gives " << expected;
}

}  // namespace vitgen::test
