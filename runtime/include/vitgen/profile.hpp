#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vitgen {

enum class Molecule : std::uint8_t { protein, dna, rna };

/// The residues that a node emits, in the order of Profile::match.
constexpr std::string_view get_residue_letters(Molecule molecule) {
  if (molecule == Molecule::protein) return "ACDEFGHIKLMNPQRSTVWY";
  return molecule == Molecule::dna ? "ACGT" : "ACGU";
}

/// The distribution of bit scores on random sequences.
struct ScoreDistribution {
  double mu = 0;
  double lambda = 0;
  /// Forward scores have an exponential tail from `mu`. The others follow a Gumbel distribution.
  bool is_exponential = false;

  /// The probability that a random sequence scores at least `bits`.
  [[nodiscard]] double compute_p_value(double bits) const;
  /// The inverse of compute_p_value. Returns -inf if `p_value` >= 1.
  [[nodiscard]] double compute_bits(double p_value) const;
};

/// Curated thresholds on the Forward scores of a whole target and of one domain.
struct Cutoffs {
  double sequence_bits = 0;
  double domain_bits = 0;
};

/// The transitions out of a node's match, insert and delete states, each as -ln p.
struct Transitions {
  double mm = 0;
  double mi = 0;
  double md = 0;
  double im = 0;
  double ii = 0;
  double dm = 0;
  double dd = 0;
};

/// A HMMER3 profile of M nodes, with the parameter values as they appear in its file.
struct Profile {
  std::string name;
  Molecule molecule = Molecule::protein;
  /// For nodes 0 to M.
  std::vector<Transitions> transitions;
  /// For each of nodes 1 to M, -ln p of each residue.
  std::vector<double> match;
  /// Empty if the file has no STATS lines.
  std::optional<ScoreDistribution> viterbi;
  std::optional<ScoreDistribution> msv;
  std::optional<ScoreDistribution> forward{};
  /// The COMPO line: -ln of the mean frequency of each residue. Empty if the file has none.
  std::vector<double> composition{};
  /// The MAXL line: a length that almost no domain exceeds. 0 if the file has none.
  std::size_t max_length = 0;
  std::string accession{};
  std::string description{};
  /// The GA, TC and NC lines.
  std::optional<Cutoffs> gathering_cutoffs{};
  std::optional<Cutoffs> trusted_cutoffs{};
  std::optional<Cutoffs> noise_cutoffs{};
  /// The CONS, RF and CS columns: one character for each node, or empty.
  std::string consensus{};
  std::string reference_annotation{};
  std::string consensus_structure{};

  [[nodiscard]] std::size_t get_node_count() const {
    return match.size() / get_residue_letters(molecule).size();
  }
};

/// A target sequence, as indices into kTargetLetters.
using Residues = std::span<const std::uint8_t>;

/// The target encoding, common to all profiles. The letters valid in DNA and RNA come first.
inline constexpr std::string_view kTargetLetters = "*ACGTURYMKSWHBVDNXIEFJLOPQZ";
/// The code of `*`, which no match state emits.
inline constexpr std::uint8_t kStopCode = 0;

/// A target's residue codes must be less than this value.
constexpr std::size_t get_target_code_count(Molecule molecule) {
  return molecule == Molecule::protein ? kTargetLetters.size() : kTargetLetters.find('E');
}

/// Returns the code of `letter`, ignoring case, if it is valid. `.`, `_` and `~` map to `*`.
std::optional<std::uint8_t> find_target_code(Molecule molecule, char letter);

/// Returns the opposite strand of a DNA or RNA target.
std::vector<std::uint8_t> compute_reverse_complement(Residues target);

}  // namespace vitgen
