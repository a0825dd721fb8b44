#include "generator/search/search_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <limits>

#include "generator/search/alignment_printer.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

void append_field(std::string& row, std::optional<double> value) {
  row += '\t';
  if (!value) {
    row += '.';
    return;
  }
  std::array<char, 32> text{};
  row.append(text.data(),
             std::to_chars(text.begin(), text.end(), *value, std::chars_format::general, 10).ptr);
}

char get_strand_symbol(Strand strand) { return strand == Strand::plus ? '+' : '-'; }

}  // namespace

Cutoffs get_cutoffs(const Profile& profile, CutoffKind kind, const std::string& path) {
  const auto index = static_cast<std::size_t>(kind);
  if (const std::optional<Cutoffs> cutoffs =
          std::array{profile.gathering_cutoffs, profile.trusted_cutoffs, profile.noise_cutoffs}.at(
              index))
    return *cutoffs;
  throw Error(fmt::format("{}: profile {} has no {} line; select hits by E-value or by score", path,
                          quote_text(profile.name), std::array{"GA", "TC", "NC"}.at(index)));
}

double HitThreshold::compute_min_bits(const std::optional<ScoreDistribution>& statistics,
                                      double search_space) const {
  constexpr double kNoThreshold = -std::numeric_limits<double>::infinity();
  if (accepts_all) return kNoThreshold;
  if (min_bits) return *min_bits;
  if (!statistics) return kNoThreshold;
  // The margins cover rounding error, and P-values that underflow to 0 in float64.
  return statistics->compute_bits(std::max(max_e_value / search_space * (1 + 1e-9), 1e-300));
}

bool HitThreshold::accepts_hit(double bits, std::optional<double> e_value) const {
  if (accepts_all) return true;
  if (bits == -std::numeric_limits<double>::infinity()) return false;
  return min_bits ? bits >= *min_bits : e_value.value_or(0) <= max_e_value;
}

std::string format_search_header(SearchReportKind report, bool has_strand_column) {
  if (report == SearchReportKind::alignments) return {};
  return fmt::format(
      report == SearchReportKind::scores
          ? fmt::runtime("profile\tname\tlength\tbits\tp_value\te_value{}\taccession\n")
          : fmt::runtime("profile\tname\thmm_from\thmm_to\tseq_from\tseq_to{}\taccession\tbits\te_"
                         "value\tenv_from\tenv_to\n"),
      has_strand_column ? "\tstrand" : "");
}

std::string SearchReportFormatter::format_rows(std::vector<HitRecord> records) const {
  std::string text;
  for (HitRecord& record : records) {
    if (!threshold.accepts_hit(record.summary.bits, compute_e_value(record.summary.bits))) continue;
    std::erase_if(record.domains, [&](const AlignedDomain& aligned) {
      return !domain_threshold.accepts_hit(aligned.domain.bits,
                                           compute_e_value(aligned.domain.bits));
    });
    if (report == SearchReportKind::scores) append_score_row(text, record);
    if (report == SearchReportKind::domains) append_domain_rows(text, record);
    if (report == SearchReportKind::alignments) append_alignments(text, record);
  }
  return text;
}

std::optional<double> SearchReportFormatter::compute_p_value(double bits) const {
  return get_statistics(entry.header, scoring).transform([&](const ScoreDistribution& statistics) {
    return statistics.compute_p_value(bits);
  });
}

std::optional<double> SearchReportFormatter::compute_e_value(double bits) const {
  return compute_p_value(bits).transform([&](double p_value) { return p_value * search_space; });
}

void SearchReportFormatter::append_strand_and_accession(std::string& text,
                                                        const HitRecord& record) const {
  const Profile& profile = entry.header;
  if (has_strand_column)
    text +=
        {'\t',
         profile.molecule == Molecule::protein ? '.' : get_strand_symbol(record.summary.strand)};
  text.append(1, '\t').append(profile.accession.empty() ? std::string_view(".")
                                                        : profile.accession);
}

void SearchReportFormatter::append_score_row(std::string& text, const HitRecord& record) const {
  text.append(entry.header.name).append(1, '\t').append(record.name).append(1, '\t');
  text += std::to_string(record.summary.target_length);
  append_field(text, record.summary.bits);
  append_field(text, compute_p_value(record.summary.bits));
  append_field(text, compute_e_value(record.summary.bits));
  append_strand_and_accession(text, record);
  text += '\n';
}

void SearchReportFormatter::append_domain_rows(std::string& text, const HitRecord& record) const {
  for (const auto& [domain, lines] : record.domains) {
    fmt::format_to(std::back_inserter(text), "{}\t{}\t{}\t{}\t{}\t{}", entry.header.name,
                   record.name, domain.hmm_from, domain.hmm_to, domain.seq_from, domain.seq_to);
    append_strand_and_accession(text, record);
    if (scoring != Scoring::forward) {
      text += "\t.\t.\t.\t.\n";
      continue;
    }
    append_field(text, domain.bits);
    append_field(text, compute_e_value(domain.bits));
    fmt::format_to(std::back_inserter(text), "\t{}\t{}\n", domain.env_from, domain.env_to);
  }
}

void SearchReportFormatter::append_alignments(std::string& text, const HitRecord& record) const {
  const Profile& profile = entry.header;
  const auto out = std::back_inserter(text);
  text += profile.name;
  if (!profile.accession.empty()) fmt::format_to(out, " ({})", profile.accession);
  fmt::format_to(out, " against {} (length {}", record.name, record.summary.target_length);
  if (profile.molecule != Molecule::protein)
    fmt::format_to(out, ", strand {}", get_strand_symbol(record.summary.strand));
  fmt::format_to(out, "): {:.1f} bits", record.summary.bits);
  if (const std::optional<double> e_value = compute_e_value(record.summary.bits))
    fmt::format_to(out, ", E = {:.2g}", *e_value);
  text.append("\n\n").append(format_alignments(profile.name, entry.node_count, record));
}

}  // namespace vitgen
