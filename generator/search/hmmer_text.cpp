#include "generator/search/hmmer_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

namespace vitgen {
namespace {

class QueryFormatter {
 public:
  QueryFormatter(const QueryResult& result, const HmmerOptions& options,
                 const HmmerTextOptions& text_options)
      : result_(result),
        options_(options),
        text_options_(text_options),
        is_scan_(options.program == HmmerProgram::hmmscan) {}

  std::string format_query() && {
    const HmmerRecordName& query = result_.query;
    append("Query:       {}  [{}={}]\n", query.name, is_scan_ ? 'L' : 'M', query.length);
    if (!query.accession.empty()) append("Accession:   {}\n", query.accession);
    if (!query.description.empty()) append("Description: {}\n", query.description);
    append_hit_table();
    append("\n\nDomain annotation for each {}{}:\n", is_scan_ ? "model" : "sequence",
           text_options_.shows_alignments ? " (and alignments)" : "");
    for (const HmmerHit& hit : result_.hits) append_hit(hit);
    if (result_.hits.empty())
      text_ += "\n   [No targets detected that satisfy reporting thresholds]\n";
    append_statistics();
    return std::move(text_);
  }

 private:
  template <class... Arguments>
  void append(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
  }

  [[nodiscard]] std::string_view get_label(const HmmerRecordName& record) const {
    return text_options_.prefers_accessions && !record.accession.empty() ? record.accession
                                                                         : record.name;
  }

  /// The number of columns that remain after `used_width`, but at least `min_width`.
  [[nodiscard]] std::size_t get_free_width(std::size_t used_width, std::size_t min_width) const {
    if (!text_options_.line_width) return std::string_view::npos;
    return std::max(used_width + min_width, *text_options_.line_width) - used_width;
  }

  [[nodiscard]] std::string_view truncate_description(const HmmerHit& hit,
                                                      std::size_t used_width) const {
    return std::string_view(hit.target.description).substr(0, get_free_width(used_width, 32));
  }

  void append_hit_table() {
    std::size_t width = std::max<std::size_t>(
        8, text_options_.prefers_accessions ? result_.accession_width : result_.name_width);
    for (const HmmerHit& hit : result_.hits) width = std::max(width, get_label(hit.target).size());
    append(
        "Scores for complete sequence{} (score includes all domains):\n"
        "   --- full sequence ---   --- best 1 domain ---    -#dom-\n"
        "    E-value  score  bias    E-value  score  bias    exp  N  {:{}} Description\n"
        "    ------- ------ -----    ------- ------ -----   ---- --  {:{}} -----------\n",
        is_scan_ ? "" : "s", is_scan_ ? "Model" : "Sequence", width, "--------", width);
    bool has_threshold_line = false;
    for (const HmmerHit& hit : result_.hits) {
      if (!hit.is_included && !std::exchange(has_threshold_line, true))
        text_ += "  ------ inclusion threshold ------\n";
      const HmmerDomain& best = hit.get_best_domain();
      append("  {:9.2g} {:6.1f} {:5.1f}  {:9.2g} {:6.1f} {:5.1f}  {:5.1f} {:2}  {:{}}  {}\n",
             hit.e_value, hit.summary.bits, hit.summary.bias, best.independent_e_value,
             best.domain.bits, best.domain.bias, hit.summary.counts.expected_domain_count,
             hit.count_domains(&HmmerDomain::is_reported), get_label(hit.target), width,
             truncate_description(hit, width + 61));
    }
    if (result_.hits.empty())
      text_ += "\n   [No hits detected that satisfy reporting thresholds]\n";
  }

  void append_range(std::size_t from, std::size_t to, std::size_t length) {
    append(" {:7} {:7} {}{}", from, to, from == 1 ? '[' : '.', to == length ? ']' : '.');
  }

  void append_hit(const HmmerHit& hit) {
    const std::string_view label = get_label(hit.target);
    append(">> {}  {}\n", label, truncate_description(hit, label.size() + 5));
    if (hit.count_domains(&HmmerDomain::is_reported) == 0) {
      text_ +=
          "   [No individual domains that satisfy reporting thresholds (although complete target "
          "did)]\n\n";
      return;
    }
    text_ +=
        "   #    score  bias  c-Evalue  i-Evalue hmmfrom  hmm to    alifrom  ali to    envfrom  "
        "env to     acc\n"
        " ---   ------ ----- --------- --------- ------- -------    ------- -------    ------- "
        "-------    ----\n";
    const HmmerRecordName& profile = is_scan_ ? hit.target : result_.query;
    const HmmerRecordName& sequence = is_scan_ ? result_.query : hit.target;
    std::size_t number = 0;
    for (const HmmerDomain& entry : hit.domains) {
      if (!entry.is_reported) continue;
      const Domain& domain = entry.domain;
      append(" {:3} {} {:6.1f} {:5.1f} {:9.2g} {:9.2g}", ++number, entry.is_included ? '!' : '?',
             domain.bits, domain.bias, entry.conditional_e_value, entry.independent_e_value);
      append_range(domain.hmm_from, domain.hmm_to, profile.length);
      append_range(domain.seq_from, domain.seq_to, sequence.length);
      append_range(domain.env_from, domain.env_to, sequence.length);
      append(" {:4.2f}\n", domain.accuracy);
    }
    text_ += '\n';
    if (!text_options_.shows_alignments) return;
    text_ += "  Alignments for each domain:\n";
    number = 0;
    for (const HmmerDomain& entry : hit.domains) {
      if (!entry.is_reported) continue;
      append("  == domain {}  score: {:.1f} bits;  conditional E-value: {:.2g}\n", ++number,
             entry.domain.bits, entry.conditional_e_value);
      append_alignment(entry, get_label(profile), get_label(sequence));
    }
  }

  void append_alignment(const AlignedDomain& aligned, std::string_view profile_label,
                        std::string_view sequence_label) {
    const auto& [domain, lines] = aligned;
    const std::size_t label_width = std::max(profile_label.size(), sequence_label.size());
    const std::size_t number_width =
        fmt::formatted_size("{}", std::max(domain.hmm_to, domain.seq_to));
    const std::size_t indent = label_width + number_width + 4;
    const std::size_t block_width =
        std::min(domain.states.size(), get_free_width(label_width + 2 * number_width + 5, 40));
    std::size_t node = domain.hmm_from;
    std::size_t position = domain.seq_from;
    for (std::size_t column = 0; column < domain.states.size(); column += block_width) {
      const auto get_block = [&](std::string_view line) {
        return line.substr(column, block_width);
      };
      const auto append_annotation = [&](std::string_view line, std::string_view suffix) {
        if (!line.empty()) text_.append(indent, ' ').append(get_block(line)).append(suffix);
      };
      const std::string_view states = get_block(domain.states);
      const std::size_t node_count = states.size() - std::ranges::count(states, 'I');
      const std::size_t residue_count = states.size() - std::ranges::count(states, 'D');
      append_annotation(lines.structure, " CS\n");
      append_annotation(lines.reference, " RF\n");
      append("  {:>{}} {:{}} {} {:<{}}\n", profile_label, label_width, node, number_width,
             get_block(lines.profile), node + node_count - 1, number_width);
      append_annotation(lines.match, "\n");
      if (residue_count > 0) {
        append("  {:>{}} {:{}} {} {:<{}}\n", sequence_label, label_width, position, number_width,
               get_block(lines.target), position + residue_count - 1, number_width);
      } else {
        append("  {:>{}} {:>{}} {} {:>{}}\n", sequence_label, label_width, '-', number_width,
               get_block(lines.target), '-', number_width);
      }
      append_annotation(domain.posteriors, " PP\n\n");
      node += node_count;
      position += residue_count;
    }
  }

  void append_statistics() {
    text_ += "\n\nInternal pipeline statistics summary:\n-------------------------------------\n";
    append("{:29}{:15}  ({} {})\n", is_scan_ ? "Query sequence(s):" : "Query model(s):", 1,
           result_.query.length, is_scan_ ? "residues searched" : "nodes");
    append("{:29}{:15}  ({} {})\n",
           is_scan_ ? "Target model(s):" : "Target sequences:", result_.target_count,
           result_.total_target_length, is_scan_ ? "nodes" : "residues searched");
    const profile::FilterOptions& filters = options_.filters;
    const std::array p_values{filters.msv_p_value, filters.msv_p_value, filters.viterbi_p_value,
                              filters.forward_p_value};
    constexpr std::array kLabels{
        "Passed MSV filter:", "Passed bias filter:", "Passed Vit filter:", "Passed Fwd filter:"};
    const auto target_count = static_cast<double>(result_.target_count);
    for (std::size_t i = 0; i < kLabels.size(); ++i) {
      const std::uint64_t count = result_.passed_filter_counts.at(i);
      append("{:29}{:15}  ({:.6g}); expected {:.1f} ({:.6g})\n", kLabels.at(i), count,
             static_cast<double>(count) / std::max(target_count, 1.0),
             p_values.at(i) * target_count, p_values.at(i));
    }
    append("Initial search space (Z):    {:15.0f}  [{}]\n", result_.search_space,
           options_.search_space ? "as set by --Z on cmdline" : "actual number of targets");
    append("Domain search space  (domZ): {:15.0f}  [{}]\n", result_.domain_search_space,
           options_.domain_search_space ? "as set by --domZ on cmdline"
                                        : "number of targets reported over threshold");
  }

  const QueryResult& result_;
  const HmmerOptions& options_;
  const HmmerTextOptions& text_options_;
  bool is_scan_;
  std::string text_;
};

}  // namespace

std::string_view get_name(HmmerProgram program) {
  return program == HmmerProgram::hmmsearch ? "hmmsearch" : "hmmscan";
}

std::string_view get_hmmer_version() { return "3.4 (as reproduced by vitgen " VITGEN_VERSION ")"; }

std::string format_hmmer_banner(HmmerProgram program) {
  return fmt::format("# {} :: {}\n# HMMER {}; http://hmmer.org/\n", get_name(program),
                     program == HmmerProgram::hmmsearch
                         ? "search profile(s) against a sequence database"
                         : "search sequence(s) against a profile database",
                     get_hmmer_version());
}

std::string format_query_text(const QueryResult& result, const HmmerOptions& options,
                              const HmmerTextOptions& text_options) {
  return QueryFormatter(result, options, text_options).format_query();
}

}  // namespace vitgen
