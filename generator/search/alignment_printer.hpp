#pragma once

#include <string>
#include <vector>

#include "generator/search/hit_record.hpp"

namespace vitgen {

/// Converts domains to text, as HMMER does.
class AlignmentPrinter {
 public:
  explicit AlignmentPrinter(const Profile& profile);

  /// `target` is the plus strand, to which the coordinates of `domain` refer.
  [[nodiscard]] AlignmentLines create_lines(const Domain& domain, Residues target,
                                            Strand strand) const;

 private:
  [[nodiscard]] char get_match_symbol(std::size_t node, std::uint8_t code) const;

  Molecule molecule_;
  std::vector<double> emission_scores_;
  /// In upper case where the residue is conserved.
  std::string consensus_;
  std::string structure_;
  std::string reference_;
};

/// Formats the alignments of `record` for `vitgen search`.
std::string format_alignments(std::string_view profile_name, std::size_t node_count,
                              const HitRecord& record);

}  // namespace vitgen
