#include "generator/search/alignment_printer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "runtime/profile/log_odds.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kColumnsPerLine = 60;

/// Appends one line of a block, with the coordinates of its first and last letter, and advances
/// `next_coordinate` by `step` for each letter that is not `gap`.
void append_line(std::string& text, std::string_view label, std::size_t label_width,
                 std::string_view letters, char gap, std::ptrdiff_t& next_coordinate,
                 std::ptrdiff_t step) {
  const std::ptrdiff_t letter_count = std::ssize(letters) - std::ranges::count(letters, gap);
  const std::string first = letter_count == 0 ? "-" : std::to_string(next_coordinate);
  const std::string last =
      letter_count == 0 ? "-" : std::to_string(next_coordinate + (letter_count - 1) * step);
  fmt::format_to(std::back_inserter(text), "    {} {:>{}} {} {}\n", label, first,
                 label_width - label.size(), letters, last);
  next_coordinate += letter_count * step;
}

/// Each node's likeliest residue, in upper case if it is conserved.
std::string compute_consensus(const Profile& profile) {
  const std::string_view residues = get_residue_letters(profile.molecule);
  const double max_conserved_cost = -std::log(profile.molecule == Molecule::protein ? 0.5 : 0.9);
  std::string consensus;
  for (auto row = profile.match.begin(); row != profile.match.end(); row += std::ssize(residues)) {
    const auto best = std::min_element(row, row + std::ssize(residues));
    consensus +=
        *best <= max_conserved_cost ? residues[best - row] : to_lower(residues[best - row]);
  }
  return consensus;
}

}  // namespace

AlignmentPrinter::AlignmentPrinter(const Profile& profile)
    : molecule_(profile.molecule),
      emission_scores_(profile::compute_emission_scores(profile)),
      consensus_(profile.consensus.empty() ? compute_consensus(profile) : profile.consensus),
      structure_(profile.consensus_structure),
      reference_(profile.reference_annotation) {}

char AlignmentPrinter::get_match_symbol(std::size_t node, std::uint8_t code) const {
  const double* const scores = &emission_scores_[node * profile::kPaddedCodeCount];
  const std::uint8_t consensus_code =
      find_target_code(molecule_, consensus_[node]).value_or(kStopCode);
  // T and U denote the same residue, so they have equal scores.
  if (code == consensus_code ||
      (molecule_ != Molecule::protein && scores[code] == scores[consensus_code]))
    return consensus_[node];
  return scores[code] > 0 ? '+' : ' ';
}

AlignmentLines AlignmentPrinter::create_lines(const Domain& domain, Residues target,
                                              Strand strand) const {
  const auto [low, high] = std::minmax(domain.seq_from, domain.seq_to);
  Residues residues = target.subspan(low - 1, high - low + 1);
  std::vector<std::uint8_t> minus_strand;
  if (strand == Strand::minus) residues = minus_strand = compute_reverse_complement(residues);
  AlignmentLines lines;
  std::size_t node = domain.hmm_from - 1;
  auto code = residues.begin();
  for (const char state : domain.states) {
    lines.match += state == 'M' ? get_match_symbol(node, *code) : ' ';
    lines.profile += state == 'I' ? '.' : consensus_[node];
    if (!structure_.empty()) lines.structure += state == 'I' ? '.' : structure_[node];
    if (!reference_.empty()) lines.reference += state == 'I' ? '.' : reference_[node];
    if (state != 'I') ++node;
    const char letter = state == 'D' ? '-' : kTargetLetters[*code++];
    lines.target += state == 'I' ? to_lower(letter) : letter;
  }
  return lines;
}

std::string format_alignments(std::string_view profile_name, std::size_t node_count,
                              const HitRecord& record) {
  const bool is_plus_strand = record.summary.strand == Strand::plus;
  const std::size_t label_width =
      std::max(profile_name.size(), record.name.size()) +
      std::to_string(std::max(record.summary.target_length, node_count)).size();
  std::string text;
  std::size_t domain_number = 0;
  for (const auto& [domain, lines] : record.domains) {
    fmt::format_to(std::back_inserter(text), "  domain {} of {}: nodes {}-{}, residues {}-{}\n",
                   ++domain_number, record.domains.size(), domain.hmm_from, domain.hmm_to,
                   domain.seq_from, domain.seq_to);
    auto node = static_cast<std::ptrdiff_t>(domain.hmm_from);
    auto position = static_cast<std::ptrdiff_t>(domain.seq_from);
    for (std::size_t first_column = 0; first_column < domain.states.size();
         first_column += kColumnsPerLine) {
      append_line(text, profile_name, label_width,
                  lines.profile.substr(first_column, kColumnsPerLine), '.', node, 1);
      text.append(label_width + 6, ' ').append(lines.match, first_column, kColumnsPerLine);
      text.erase(text.find_last_not_of(' ') + 1) += '\n';
      append_line(text, record.name, label_width,
                  lines.target.substr(first_column, kColumnsPerLine), '-', position,
                  is_plus_strand ? 1 : -1);
      text += '\n';
    }
  }
  return text;
}

}  // namespace vitgen
