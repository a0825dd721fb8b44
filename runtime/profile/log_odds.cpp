#include "runtime/profile/log_odds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <numbers>
#include <span>
#include <string_view>

#include "runtime/core/iupac.hpp"
#include "runtime/support/text.hpp"

namespace vitgen::profile {
namespace {

using std::numbers::log2e;

/// HMMER's null model, in the order of get_residue_letters.
constexpr std::array kProteinBackground{.0787945, .0151600, .0535222, .0668298, .0397062,
                                        .0695071, .0229198, .0590092, .0594422, .0963728,
                                        .0237718, .0414386, .0482904, .0395639, .0540978,
                                        .0683364, .0540687, .0673417, .0114135, .0304133};
constexpr std::array kNucleicBackground{.25, .25, .25, .25};

ResidueAlphabet create_residue_alphabet(
    Molecule molecule, std::span<const double> background,
    std::initializer_list<std::span<const iupac::LetterSet>> tables) {
  const std::string_view residues = get_residue_letters(molecule);
  ResidueAlphabet alphabet{{}, {background.begin(), background.end()}, {}};
  for (const char letter : residues)
    alphabet.codes.push_back(static_cast<std::uint8_t>(kTargetLetters.find(letter)));
  for (const std::span<const iupac::LetterSet> sets : tables) {
    for (const auto& [letter, members] : sets) {
      double total = 0;
      for (const char member : members) total += background[residues.find(member)];
      for (const char member : members) {
        alphabet.ambiguity_terms.push_back(
            {kTargetLetters.find(letter), kTargetLetters.find(member),
             background[residues.find(member)] / total, 1 / static_cast<double>(members.size())});
      }
    }
  }
  return alphabet;
}

/// A node's entry probability is proportional to the occupancy of its match state:
///   occupancy[k] = occupancy[k - 1] * (p(mm) + p(mi)) + (1 - occupancy[k - 1]) * p(dm)
void set_gapped_entry_scores(const Profile& profile, LogOdds& odds) {
  const std::size_t node_count = profile.get_node_count();
  double occupancy = 1;
  double total = 0;
  for (std::size_t node = 0; node < node_count; ++node) {
    const Transitions& previous = profile.transitions[node];
    occupancy = std::max(0.0, occupancy * (std::exp(-previous.mm) + std::exp(-previous.mi)) +
                                  (1 - occupancy) * std::exp(-previous.dm));
    total += occupancy * static_cast<double>(node_count - node);
    odds.entry_scores.push_back(std::log2(occupancy));
  }
  if (!std::isfinite(total) || total <= 0) {
    throw Error("profile " + quote_text(profile.name) +
                " has no reachable match state, or has transitions that sum to far more than 1");
  }
  const double best = *std::max_element(odds.entry_scores.begin(), odds.entry_scores.end());
  for (double& entry : odds.entry_scores) entry -= best;
  odds.max_entry_score = best - std::log2(total);
}

void validate_profile(const Profile& profile) {
  const auto is_valid_cost = [](double value) { return value >= 0; };
  const auto has_valid_costs = [&](const Transitions& t) {
    return std::ranges::all_of(std::array{t.mm, t.mi, t.md, t.im, t.ii, t.dm, t.dd}, is_valid_cost);
  };
  if (profile.get_node_count() == 0 ||
      profile.match.size() % get_residue_letters(profile.molecule).size() != 0 ||
      profile.transitions.size() != profile.get_node_count() + 1) {
    throw Error("profile " + quote_text(profile.name) +
                " must have emissions for M >= 1 nodes and transitions for M + 1 nodes");
  }
  if (!profile.composition.empty() &&
      profile.composition.size() != get_residue_letters(profile.molecule).size()) {
    throw Error("profile " + quote_text(profile.name) +
                " must have one composition value for each residue, or none");
  }
  if (!std::ranges::all_of(profile.match, is_valid_cost) ||
      !std::ranges::all_of(profile.composition, is_valid_cost) ||
      !std::ranges::all_of(profile.transitions, has_valid_costs)) {
    throw Error("profile " + quote_text(profile.name) +
                " has a negative or NaN value; each value must be -ln p");
  }
}

}  // namespace

const ResidueAlphabet& get_residue_alphabet(Molecule molecule) {
  static const ResidueAlphabet kProtein = create_residue_alphabet(
      Molecule::protein, kProteinBackground, {iupac::kAmbiguousResidues, iupac::kResidueAliases});
  static const ResidueAlphabet kNucleic = create_residue_alphabet(
      Molecule::dna, kNucleicBackground, {iupac::kAmbiguousBases, iupac::kBaseAliases});
  return molecule == Molecule::protein ? kProtein : kNucleic;
}

std::vector<double> compute_emission_scores(const Profile& profile) {
  validate_profile(profile);
  const auto& [codes, background, ambiguity_terms] = get_residue_alphabet(profile.molecule);
  std::array<double, kPaddedCodeCount> initial_row{};
  initial_row[kStopCode] = kImpossibleScore;
  std::fill(initial_row.begin() + get_target_code_count(profile.molecule), initial_row.end(),
            kImpossibleScore);
  for (std::size_t i = 0; i < codes.size(); ++i) initial_row[codes[i]] = -std::log2(background[i]);

  std::vector<double> scores;
  scores.reserve(profile.get_node_count() * kPaddedCodeCount);
  for (std::size_t row_offset = 0; row_offset < profile.match.size(); row_offset += codes.size()) {
    std::array<double, kPaddedCodeCount> row = initial_row;
    for (std::size_t i = 0; i < codes.size(); ++i)
      row[codes[i]] -= profile.match[row_offset + i] * log2e;
    // An ambiguity letter scores the mean of its members' scores.
    for (const AmbiguityTerm& term : ambiguity_terms)
      row[term.ambiguous_code] += term.background_weight * row[term.member_code];
    scores.insert(scores.end(), row.begin(), row.end());
  }
  return scores;
}

double LogOdds::compute_max_domain_score() const {
  double sum = 0;
  for (auto row = emissions.begin(); row != emissions.end(); row += kPaddedCodeCount) {
    sum += std::max(0.0, *std::max_element(row, row + kPaddedCodeCount));
  }
  return sum;
}

double compute_ungapped_entry_score(std::size_t node_count) {
  return 1 - std::log2(static_cast<double>(node_count) * static_cast<double>(node_count + 1));
}

LogOdds convert_to_log_odds(const Profile& profile, Scoring scoring) {
  const std::size_t node_count = profile.get_node_count();
  LogOdds odds;
  odds.gapped = scoring == Scoring::forward || scoring == Scoring::viterbi;
  odds.emissions = compute_emission_scores(profile);
  odds.transitions.assign(node_count, {0, kImpossibleScore, kImpossibleScore, 0, kImpossibleScore,
                                       0, kImpossibleScore});
  if (!odds.gapped) {
    odds.entry_scores.assign(node_count, 0);
    odds.max_entry_score = compute_ungapped_entry_score(node_count);
    return odds;
  }
  for (std::size_t node = 0; node + 1 < node_count; ++node) {
    const Transitions& t = profile.transitions[node + 1];
    odds.transitions[node] = {-t.mm * log2e, -t.mi * log2e, -t.md * log2e, -t.im * log2e,
                              -t.ii * log2e, -t.dm * log2e, -t.dd * log2e};
  }
  // The first delete state is unreachable.
  odds.transitions[0].dm = 0;
  odds.transitions[0].dd = kImpossibleScore;
  set_gapped_entry_scores(profile, odds);
  return odds;
}

LengthModel::LengthModel(const LogOdds& odds, std::size_t length) {
  const auto size = static_cast<double>(length);
  const double flank_exit_score = std::log2(3 / (size + 3));
  const double null_score = -size * std::log1p(1 / size) * log2e - std::log2(size + 1);
  loop_score = -std::log1p(3 / size) * log2e;
  domain_reentry_score = flank_exit_score + odds.max_entry_score - 1;
  score_offset = size * loop_score + domain_reentry_score + flank_exit_score - null_score;
}

}  // namespace vitgen::profile
