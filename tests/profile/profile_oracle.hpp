#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "vitgen/search.hpp"

namespace vitgen::test {

/// The residues that `letter` denotes, as indices into get_residue_letters.
std::vector<std::size_t> list_member_indices(char letter, bool is_protein);
double get_background_frequency(std::size_t residue_index, bool is_protein);

/// The reference scorer: HMMER's local alignment in scalar float64 and natural logs. It shares
/// no code with the runtime, and reads targets as upper-case letters.
class ProfileOracle {
 public:
  ProfileOracle(const Profile& profile, Scoring scoring);

  /// The bit score of the best alignment; of the best single domain if multiple are not allowed.
  [[nodiscard]] double compute_bits(std::string_view target,
                                    bool allows_multiple_domains = true) const;

  /// The bits of one alignment; NaN if its coordinates and states disagree or its domains overlap.
  [[nodiscard]] double score_alignment(std::string_view target,
                                       std::span<const Domain> domains) const;

  /// Both are in nats, for a 1-based node number.
  [[nodiscard]] double compute_emission_score(std::size_t node, char letter) const;
  [[nodiscard]] double get_entry_score(std::size_t node) const { return entry_scores_[node]; }

 private:
  Profile profile_;
  Scoring scoring_;
  /// Indexed by 1-based node number.
  std::vector<double> entry_scores_;
};

}  // namespace vitgen::test
