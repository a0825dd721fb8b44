#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/profile/region_counts.hpp"
#include "vitgen/search.hpp"

namespace vitgen {

/// An alignment as text, with one character for each column.
struct AlignmentLines {
  /// The profile's consensus, with `.` for an insertion.
  std::string profile;
  /// The consensus letter where the target has it, and otherwise `+` for a score above 0.
  std::string match;
  /// The residues, in lower case for an insertion and `-` for a deletion.
  std::string target;
  /// The profile's CS and RF annotation, if it has them.
  std::string structure;
  std::string reference;
};

struct AlignedDomain {
  Domain domain;
  /// Empty unless the report shows alignments.
  AlignmentLines lines{};
};

struct HitSummary {
  std::size_t profile_index = 0;
  /// Counts over all the input.
  std::uint64_t target_index = 0;
  std::size_t target_length = 0;
  Strand strand = Strand::plus;
  double bits = 0;
  double bias = 0;
  profile::RegionCounts counts{};
};

/// A hit, with the data of its target that a report needs.
struct HitRecord {
  HitSummary summary;
  std::string name;
  std::string description{};
  std::vector<AlignedDomain> domains{};
};

}  // namespace vitgen
