#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "runtime/profile/plans.hpp"
#include "vitgen/search.hpp"

namespace vitgen::profile {

inline constexpr double kImpossibleScore = -std::numeric_limits<double>::infinity();

/// One residue that an ambiguity code denotes, with its share of the code's residues.
struct AmbiguityTerm {
  std::size_t ambiguous_code;
  std::size_t member_code;
  double background_weight;
  double uniform_weight;
};

/// The residues of proteins, or of DNA and RNA, under HMMER's null model.
struct ResidueAlphabet {
  /// Both are in the order of Profile::match.
  std::vector<std::uint8_t> codes;
  std::vector<double> background;
  std::vector<AmbiguityTerm> ambiguity_terms;
};

const ResidueAlphabet& get_residue_alphabet(Molecule molecule);

/// A profile configured for local alignment as in HMMER, in bits. Node indices are 0-based.
struct LogOdds {
  bool gapped = true;
  /// kPaddedCodeCount scores for each node.
  std::vector<double> emissions;
  /// log2 p. The last node has no successor: its scores are 0 into a match state, otherwise -inf.
  std::vector<Transitions> transitions;
  /// Entering at node k scores max_entry_score + entry_scores[k], so every element is at most 0.
  std::vector<double> entry_scores;
  double max_entry_score = 0;

  [[nodiscard]] std::size_t get_node_count() const { return entry_scores.size(); }
  /// An upper bound on a domain's score: the sum over the nodes of max(0, best emission score).
  [[nodiscard]] double compute_max_domain_score() const;
};

/// Returns LogOdds::emissions. Throws Error if the profile's sizes or values are invalid.
std::vector<double> compute_emission_scores(const Profile& profile);

/// The score of entering any node without gaps.
double compute_ungapped_entry_score(std::size_t node_count);

/// Throws Error if the profile's sizes or values are invalid, or no match state is reachable.
LogOdds convert_to_log_odds(const Profile& profile, Scoring scoring);

/// The scores that depend on a target's `length`, which must be at least 1.
struct LengthModel {
  LengthModel(const LogOdds& odds, std::size_t length);

  /// The score of an unaligned residue.
  double loop_score;
  /// The negative score of starting a domain (E to J to B). A second domain improves an alignment
  /// only if the first one's relative score exceeds -domain_reentry_score.
  double domain_reentry_score;
  /// The target's bit score is score_offset plus the relative score of its alignment.
  double score_offset;
};

}  // namespace vitgen::profile
