#include "tests/profile/profile_oracle.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <string>

namespace vitgen::test {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

constexpr double kBackground[] = {.0787945, .0151600, .0535222, .0668298, .0397062,
                                  .0695071, .0229198, .0590092, .0594422, .0963728,
                                  .0237718, .0414386, .0482904, .0395639, .0540978,
                                  .0683364, .0540687, .0673417, .0114135, .0304133};

std::string expand_ambiguity_letter(char letter, bool is_protein) {
  static const std::map<char, std::string> kProtein{
      {'B', "DN"}, {'J', "IL"}, {'Z', "EQ"}, {'U', "C"}, {'O', "K"}, {'X', "ACDEFGHIKLMNPQRSTVWY"}};
  static const std::map<char, std::string> kNucleic{
      {'R', "AG"},   {'Y', "CT"},   {'M', "AC"},  {'K', "GT"},  {'S', "CG"},
      {'W', "AT"},   {'H', "ACT"},  {'B', "CGT"}, {'V', "ACG"}, {'D', "AGT"},
      {'N', "ACGT"}, {'X', "ACGT"}, {'U', "T"},   {'I', "A"}};
  const auto& sets = is_protein ? kProtein : kNucleic;
  return sets.contains(letter) ? sets.at(letter) : std::string(1, letter);
}

struct OracleLengthModel {
  explicit OracleLengthModel(std::size_t size) : length(static_cast<double>(size)) {}

  [[nodiscard]] double convert_to_bits(double raw_score) const {
    const double null_score = length * std::log(length / (length + 1)) - std::log(length + 1);
    return (raw_score - null_score) / std::numbers::ln2;
  }

  double length;
  double flank_exit_score = std::log(3 / (length + 3));
  double loop_score = std::log(length / (length + 3));
  double log_half = std::log(0.5);
};

}  // namespace

std::vector<std::size_t> list_member_indices(char letter, bool is_protein) {
  const std::string_view residues = is_protein ? "ACDEFGHIKLMNPQRSTVWY" : "ACGT";
  std::vector<std::size_t> indices;
  for (const char member : expand_ambiguity_letter(letter, is_protein))
    indices.push_back(residues.find(member));
  return indices;
}

double get_background_frequency(std::size_t residue_index, bool is_protein) {
  return is_protein ? kBackground[residue_index] : 0.25;
}

ProfileOracle::ProfileOracle(const Profile& profile, Scoring scoring)
    : profile_(profile), scoring_(scoring), entry_scores_(profile.get_node_count() + 1) {
  const auto node_count = static_cast<double>(profile.get_node_count());
  if (scoring != Scoring::viterbi) {
    std::ranges::fill(entry_scores_, std::log(2 / (node_count * (node_count + 1))));
    std::ranges::fill(profile_.transitions, Transitions{0, kInfinity, kInfinity, kInfinity,
                                                        kInfinity, kInfinity, kInfinity});
    return;
  }
  double total = 0;
  for (std::size_t k = 1; k < entry_scores_.size(); ++k) {
    const Transitions& t = profile.transitions[k - 1];
    const double match_or_insert_probability = std::exp(-t.mm) + std::exp(-t.mi);
    entry_scores_[k] = k == 1 ? match_or_insert_probability
                              : entry_scores_[k - 1] * match_or_insert_probability +
                                    (1 - entry_scores_[k - 1]) * std::exp(-t.dm);
    entry_scores_[k] = std::max(entry_scores_[k], 0.0);
    total += entry_scores_[k] * (node_count - static_cast<double>(k) + 1);
  }
  for (double& entry : entry_scores_) entry = std::log(entry / total);
}

double ProfileOracle::compute_emission_score(std::size_t node, char letter) const {
  if (letter == '*') return -kInfinity;
  const bool is_protein = profile_.molecule == Molecule::protein;
  double sum = 0;
  double total = 0;
  for (const std::size_t i : list_member_indices(letter, is_protein)) {
    const double background = get_background_frequency(i, is_protein);
    sum += background *
           (-profile_.match[(node - 1) * (is_protein ? 20 : 4) + i] - std::log(background));
    total += background;
  }
  return sum / total;
}

double ProfileOracle::compute_bits(std::string_view target, bool allows_multiple_domains) const {
  if (target.empty()) return -kInfinity;
  const OracleLengthModel length_model(target.size());
  const std::size_t node_count = profile_.get_node_count();
  struct Cell {
    double m = -kInfinity;
    double i = -kInfinity;
    double d = -kInfinity;
  };
  std::vector<Cell> previous_row(node_count + 1);
  std::vector<Cell> row(node_count + 1);
  std::map<char, std::vector<double>> emissions;
  double n = 0;
  double c = -kInfinity;
  for (const char letter : target) {
    std::vector<double>& scores = emissions[letter];
    while (scores.size() < node_count)
      scores.push_back(compute_emission_score(scores.size() + 1, letter));
    const double b = (allows_multiple_domains && scoring_ != Scoring::ssv ? std::max(n, c) : n) +
                     length_model.flank_exit_score;
    double e = -kInfinity;
    for (std::size_t k = 1; k <= node_count; ++k) {
      const Transitions& previous_node = profile_.transitions[k - 1];
      const Transitions& current_node = profile_.transitions[k];
      row[k].m = scores[k - 1] +
                 std::max({previous_row[k - 1].m - previous_node.mm,
                           previous_row[k - 1].i - previous_node.im,
                           previous_row[k - 1].d - previous_node.dm, b + entry_scores_[k]});
      row[k].i = letter == '*' ? -kInfinity
                               : std::max(previous_row[k].m - current_node.mi,
                                          previous_row[k].i - current_node.ii);
      row[k].d = std::max(row[k - 1].m - previous_node.md, row[k - 1].d - previous_node.dd);
      e = std::max(e, row[k].m);
    }
    c = std::max(c + length_model.loop_score, e + length_model.log_half);
    n += length_model.loop_score;
    std::swap(previous_row, row);
  }
  return length_model.convert_to_bits(c + length_model.flank_exit_score);
}

double ProfileOracle::score_alignment(std::string_view target,
                                      std::span<const Domain> domains) const {
  if (domains.empty()) return -kInfinity;
  const OracleLengthModel length_model(target.size());
  double raw_score = length_model.flank_exit_score + length_model.loop_score * length_model.length;
  std::size_t position = 0;
  for (const Domain& domain : domains) {
    if (domain.seq_from <= position) return std::nan("");
    position = domain.seq_from - 1;
    std::size_t node = domain.hmm_from - 1;
    char previous_state = 'B';
    raw_score +=
        length_model.flank_exit_score + entry_scores_.at(domain.hmm_from) + length_model.log_half;
    for (const char state : domain.states) {
      const Transitions& t = profile_.transitions.at(node);
      const std::map<std::string, double> costs{{"BM", 0},    {"MM", t.mm}, {"MI", t.mi},
                                                {"MD", t.md}, {"IM", t.im}, {"II", t.ii},
                                                {"DM", t.dm}, {"DD", t.dd}};
      raw_score -= costs.at({previous_state, state});
      if (state != 'I') ++node;
      if (state == 'M') raw_score += compute_emission_score(node, target.at(position));
      if (state == 'I' && target.at(position) == '*') return -kInfinity;
      if (state != 'D') {
        ++position;
        raw_score -= length_model.loop_score;
      }
      previous_state = state;
    }
    if (previous_state != 'M' || node != domain.hmm_to || position != domain.seq_to)
      return std::nan("");
  }
  return length_model.convert_to_bits(raw_score);
}

}  // namespace vitgen::test
