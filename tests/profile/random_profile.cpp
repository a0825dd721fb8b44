#include "tests/profile/random_profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace vitgen::test {
namespace {

/// Returns -ln(weight / total) for each weight.
std::vector<double> convert_to_costs(std::vector<double> weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight = std::abs(std::log(weight / total));
  return weights;
}

Transitions sample_transitions(Random& random, ProfileStyle style, bool is_first_node) {
  const auto sample_gap_weight = [&](double max_weight) {
    return style >= ProfileStyle::sparse && random.sample_index(8) == 0
               ? 0
               : max_weight * (0.01 + random.sample_unit_interval());
  };
  const auto sample_match_weight = [&] {
    return style == ProfileStyle::impossible_matches && !is_first_node &&
                   random.sample_index(10) == 0
               ? 0
               : 1.0;
  };
  const double open_weight = style == ProfileStyle::low_gap_cost ? 0.5 : 0.03;
  const double extend_weight = style == ProfileStyle::low_gap_cost ? 30 : 1.5;
  const auto match = convert_to_costs({sample_match_weight(), sample_gap_weight(open_weight),
                                       sample_gap_weight(open_weight) + 1e-300});
  const auto insertion =
      convert_to_costs({sample_match_weight() + 1e-300, sample_gap_weight(extend_weight)});
  const auto deletion =
      convert_to_costs({sample_match_weight(), sample_gap_weight(extend_weight) + 1e-300});
  return {match[0], match[1], match[2], insertion[0], insertion[1], deletion[0], deletion[1]};
}

std::string format_cost_line(std::span<const double> costs) {
  std::string line;
  for (const double cost : costs) line += std::isinf(cost) ? " *" : fmt::format(" {}", cost);
  return line + '\n';
}

}  // namespace

Profile create_random_profile(Random& random, std::size_t node_count, ProfileStyle style,
                              Molecule molecule) {
  Profile profile;
  profile.name = fmt::format("random{}", node_count);
  profile.molecule = molecule;
  profile.viterbi = ScoreDistribution{-4 - std::log2(static_cast<double>(node_count)), 0.7};
  profile.msv = ScoreDistribution{profile.viterbi->mu + 0.5, 0.7};
  profile.forward = ScoreDistribution{-4, 0.7, true};
  for (std::size_t node = 0; node <= node_count; ++node) {
    profile.transitions.push_back(sample_transitions(random, style, node == 0));
  }
  for (std::size_t node = 0; node < node_count; ++node) {
    std::vector<double> weights(get_residue_letters(molecule).size());
    const double peak = 1 + 6 * random.sample_unit_interval();
    for (double& weight : weights) {
      weight = style >= ProfileStyle::sparse && random.sample_index(6) == 0
                   ? 0
                   : std::exp(peak * random.sample_unit_interval());
    }
    weights[random.sample_index(weights.size())] += 1;
    for (const double cost : convert_to_costs(weights)) profile.match.push_back(cost);
  }
  const std::size_t residue_count = get_residue_letters(molecule).size();
  std::vector<double> frequencies(residue_count);
  for (std::size_t i = 0; i < profile.match.size(); ++i)
    frequencies[i % residue_count] += std::exp(-profile.match[i]);
  profile.composition = convert_to_costs(frequencies);
  return profile;
}

std::string sample_residues(Random& random, Molecule molecule, std::size_t length) {
  const std::string_view residues = get_residue_letters(molecule);
  std::string text(length, ' ');
  for (char& letter : text) letter = residues[random.sample_index(residues.size())];
  return text;
}

std::string sample_domain(Random& random, const Profile& profile, std::size_t first_node,
                          std::size_t last_node) {
  const std::string_view residues = get_residue_letters(profile.molecule);
  std::string text;
  for (std::size_t node = first_node; node <= last_node; ++node) {
    const double* const costs = &profile.match[(node - 1) * residues.size()];
    std::size_t residue = 0;
    for (double remaining_probability = random.sample_unit_interval() - std::exp(-costs[0]);
         remaining_probability > 0 && residue + 1 < residues.size();) {
      remaining_probability -= std::exp(-costs[++residue]);
    }
    text += residues[residue];
    if (random.sample_index(30) == 0)
      text += sample_residues(random, profile.molecule, random.sample_index(12));
    if (random.sample_index(30) == 0) node += random.sample_index(25);
  }
  return text;
}

std::vector<std::string> sample_targets(Random& random, const Profile& profile,
                                        std::size_t target_count, std::size_t max_length) {
  const std::string_view all_letters =
      kTargetLetters.substr(0, get_target_code_count(profile.molecule));
  std::vector<std::string> targets(target_count);
  for (std::string& text : targets) {
    text = sample_residues(random, profile.molecule,
                           random.sample_index(random.sample_index(5) == 0 ? 7 : max_length));
    while (random.sample_index(3) == 0) {
      const std::size_t first_node = 1 + random.sample_index(profile.get_node_count());
      const std::size_t last_node =
          std::min(first_node + random.sample_index(100), profile.get_node_count());
      const std::size_t position = random.sample_index(text.size() + 1);
      text.insert(position, sample_domain(random, profile, first_node, last_node));
    }
    while (!text.empty() && random.sample_index(3) == 0)
      text[random.sample_index(text.size())] = all_letters[random.sample_index(all_letters.size())];
    while (random.sample_index(6) == 0) text.insert(random.sample_index(text.size() + 1), "*");
    if (random.sample_index(8) == 0) text += '*';
  }
  return targets;
}

std::string format_hmmer_text(const Profile& profile) {
  const std::size_t residue_count = get_residue_letters(profile.molecule).size();
  std::string text = fmt::format("HMMER3/f [3.4]\nNAME {}\nLENG {}\nALPH {}\n", profile.name,
                                 profile.get_node_count(),
                                 profile.molecule == Molecule::protein ? "amino"
                                 : profile.molecule == Molecule::dna   ? "DNA"
                                                                       : "RNA");
  if (profile.viterbi && profile.msv) {
    text += fmt::format("STATS LOCAL MSV {} {}\nSTATS LOCAL VITERBI {} {}\n", profile.msv->mu,
                        profile.msv->lambda, profile.viterbi->mu, profile.viterbi->lambda);
  }
  if (profile.forward)
    text +=
        fmt::format("STATS LOCAL FORWARD {} {}\n", profile.forward->mu, profile.forward->lambda);
  if (profile.max_length > 0) text += fmt::format("MAXL {}\n", profile.max_length);
  text += "HMM\nm->m m->i m->d i->m i->i d->m d->d\n";
  if (!profile.composition.empty()) text += "COMPO" + format_cost_line(profile.composition);
  for (std::size_t node = 0; node <= profile.get_node_count(); ++node) {
    if (node > 0) {
      text += std::to_string(node) +
              format_cost_line(
                  std::span(profile.match).subspan((node - 1) * residue_count, residue_count));
    }
    const Transitions& t = profile.transitions[node];
    text +=
        format_cost_line(std::vector(residue_count, std::log(static_cast<double>(residue_count))));
    text += format_cost_line(std::array{t.mm, t.mi, t.md, t.im, t.ii, t.dm, t.dd});
  }
  return text + "//\n";
}

}  // namespace vitgen::test
