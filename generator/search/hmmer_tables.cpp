#include "generator/search/hmmer_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string_view>
#include <vector>

namespace vitgen {
namespace {

std::string_view replace_if_empty(const std::string& text) {
  return text.empty() ? std::string_view("-") : text;
}

/// The widths of a record's name and accession columns.
struct NameWidths {
  NameWidths(std::size_t name_length, std::size_t accession_length)
      : name(std::max<std::size_t>(20, name_length)),
        accession(std::max<std::size_t>(10, accession_length)) {}

  [[nodiscard]] std::string format_names(const HmmerRecordName& record) const {
    return format_columns(record.name, replace_if_empty(record.accession));
  }
  [[nodiscard]] std::string format_columns(std::string_view first, std::string_view second) const {
    return fmt::format("{:{}} {:{}}", first, name, second, accession);
  }
  /// The line below the titles, which starts with `#` if it is the first of the row.
  [[nodiscard]] std::string format_rule(bool starts_row) const {
    return fmt::format("{}{:>{}} {:>{}}", starts_row ? "#" : "",
                       std::string(starts_row ? 19 : 20, '-'), name - (starts_row ? 1 : 0),
                       "----------", accession);
  }
  [[nodiscard]] std::size_t get_total() const { return name + accession + 1; }

  std::size_t name;
  std::size_t accession;
};

struct ReportedDomain {
  const HmmerHit* hit;
  const HmmerDomain* entry;
  /// Both count the reported domains of the hit.
  std::size_t number;
  std::size_t total;
};

std::vector<ReportedDomain> list_reported_domains(const QueryResult& result) {
  std::vector<ReportedDomain> domains;
  for (const HmmerHit& hit : result.hits) {
    const std::size_t total = hit.count_domains(&HmmerDomain::is_reported);
    std::size_t number = 0;
    for (const HmmerDomain& entry : hit.domains) {
      if (entry.is_reported) domains.push_back({&hit, &entry, ++number, total});
    }
  }
  return domains;
}

/// `format` receives the target's names, the query's names, 14 numbers and the description.
void append_hit_row(std::string& text, fmt::string_view format, std::string_view target_names,
                    std::string_view query_names, const HmmerHit& hit,
                    std::string_view description) {
  const HmmerDomain& best = hit.get_best_domain();
  const profile::RegionCounts& counts = hit.summary.counts;
  fmt::format_to(std::back_inserter(text), fmt::runtime(format), target_names, query_names,
                 hit.e_value, hit.summary.bits, hit.summary.bias, best.independent_e_value,
                 best.domain.bits, best.domain.bias, counts.expected_domain_count,
                 counts.region_count, counts.clustered_region_count, counts.overlap_count,
                 hit.domains.size(), hit.domains.size(),
                 hit.count_domains(&HmmerDomain::is_reported),
                 hit.count_domains(&HmmerDomain::is_included), description);
}

/// `format` receives each record's names and length, 16 numbers and the description.
void append_domain_row(std::string& text, fmt::string_view format, std::string_view target_names,
                       std::string_view query_names, std::size_t query_length,
                       const ReportedDomain& reported, std::string_view description) {
  const auto& [hit, entry, number, total] = reported;
  const Domain& domain = entry->domain;
  fmt::format_to(std::back_inserter(text), fmt::runtime(format), target_names, hit->target.length,
                 query_names, query_length, hit->e_value, hit->summary.bits, hit->summary.bias,
                 number, total, entry->conditional_e_value, entry->independent_e_value, domain.bits,
                 domain.bias, domain.hmm_from, domain.hmm_to, domain.seq_from, domain.seq_to,
                 domain.env_from, domain.env_to, domain.accuracy, description);
}

/// Quotes a field that a TSV reader would otherwise split or unquote.
std::string format_tsv_field(std::string_view text) {
  if (text.find_first_of("\t\"") == std::string_view::npos) return std::string(text);
  std::string field = "\"";
  for (const char character : text) field.append(character == '"' ? 2 : 1, character);
  return field + '"';
}

std::string format_tsv_names(const HmmerRecordName& record) {
  return format_tsv_field(record.name) + '\t' + format_tsv_field(record.accession);
}

}  // namespace

std::string format_hit_table(const QueryResult& result, bool is_first_query) {
  const NameWidths target(result.name_width, result.accession_width);
  const NameWidths query(result.query.name.size(), result.query.accession.size());
  std::string text;
  if (is_first_query) {
    text = fmt::format(
        "#{:{}}--- full sequence ---- --- best 1 domain ---- --- domain number estimation ----\n"
        "{} {}   E-value  score  bias   E-value  score  bias   exp reg clu  ov env dom rep inc "
        "description of target\n"
        "{} {} --------- ------ ----- --------- ------ -----   --- --- --- --- --- --- --- --- "
        "---------------------\n",
        "", target.get_total() + query.get_total() + 1,
        target.format_columns("# target name", "accession"),
        query.format_columns("query name", "accession"), target.format_rule(true),
        query.format_rule(false));
  }
  for (const HmmerHit& hit : result.hits) {
    append_hit_row(text,
                   "{} {} {:9.2g} {:6.1f} {:5.1f} {:9.2g} {:6.1f} {:5.1f} {:5.1f} {:3} {:3} {:3} "
                   "{:3} {:3} {:3} {:3} {}\n",
                   target.format_names(hit.target), query.format_names(result.query), hit,
                   replace_if_empty(hit.target.description));
  }
  return text;
}

std::string format_domain_table(const QueryResult& result, bool is_first_query) {
  const NameWidths target(result.name_width, result.accession_width);
  const NameWidths query(result.query.name.size(), result.query.accession.size());
  std::string text;
  if (is_first_query) {
    text = fmt::format(
        "#{:{}}--- full sequence --- -------------- this domain -------------   hmm coord   ali "
        "coord   env coord\n"
        "{}  tlen {}  qlen   E-value  score  bias   #  of  c-Evalue  i-Evalue  score  bias  from   "
        " to  from    to  from    to  acc description of target\n"
        "{} ----- {} ----- --------- ------ ----- --- --- --------- --------- ------ ----- ----- "
        "----- ----- ----- ----- ----- ---- ---------------------\n",
        "", target.get_total() + query.get_total() + 14,
        target.format_columns("# target name", "accession"),
        query.format_columns("query name", "accession"), target.format_rule(true),
        query.format_rule(false));
  }
  for (const ReportedDomain& domain : list_reported_domains(result)) {
    append_domain_row(text,
                      "{} {:5} {} {:5} {:9.2g} {:6.1f} {:5.1f} {:3} {:3} {:9.2g} {:9.2g} {:6.1f} "
                      "{:5.1f} {:5} {:5} {:5} {:5} {:5} {:5} {:4.2f} {}\n",
                      target.format_names(domain.hit->target), query.format_names(result.query),
                      result.query.length, domain,
                      replace_if_empty(domain.hit->target.description));
  }
  return text;
}

std::string format_pfam_table(const QueryResult& result, bool /*is_first_query*/) {
  const std::size_t width = std::max<std::size_t>(20, result.name_width);
  std::string text = fmt::format(
      "# Sequence scores\n# ---------------\n#\n"
      "{:{}}    bits   E-value   n   exp  bias    description\n"
      "# {:>{}} ------ --------- --- ----- -----    ---------------------\n",
      "# name", width, "-------------------", width - 1);
  const auto out = std::back_inserter(text);
  for (const HmmerHit& hit : result.hits) {
    fmt::format_to(out, "{:{}}  {:6.1f} {:9.2g} {:3} {:5.1f} {:5.1f}    {}\n", hit.target.name,
                   width, hit.summary.bits, hit.e_value, hit.domains.size(),
                   hit.summary.counts.expected_domain_count, hit.summary.bias,
                   replace_if_empty(hit.target.description));
  }
  fmt::format_to(out,
                 "\n# Domain scores\n# -------------\n#\n"
                 "{:{}}    bits   E-value   hit  bias env-st env-en ali-st ali-en hmm-st hmm-en    "
                 " description\n"
                 "# {:>{}} ------ --------- ----- ----- ------ ------ ------ ------ ------ ------  "
                 "    ---------------------\n",
                 "#  name", width, "-------------------", width - 1);
  std::vector<ReportedDomain> domains = list_reported_domains(result);
  std::ranges::stable_sort(domains, {}, [](const ReportedDomain& reported) {
    return std::pair(reported.entry->independent_e_value, -reported.entry->domain.bits);
  });
  for (const auto& [hit, entry, number, total] : domains) {
    const Domain& domain = entry->domain;
    fmt::format_to(out,
                   "{:{}}  {:6.1f} {:9.2g} {:5} {:5.1f} {:6} {:6} {:6} {:6} {:6} {:6}     {}\n",
                   hit->target.name, width, domain.bits, entry->independent_e_value, number,
                   domain.bias, domain.env_from, domain.env_to, domain.seq_from, domain.seq_to,
                   domain.hmm_from, domain.hmm_to, replace_if_empty(hit->target.description));
  }
  return text;
}

std::string format_hit_tsv(const QueryResult& result, bool is_first_query) {
  std::string text;
  if (is_first_query) {
    text =
        "target\ttarget_accession\tquery\tquery_accession\te_value\tbits\tbias\tbest_e_value\tbest_"
        "bits\tbest_bias\t"
        "expected_domains\tregions\tclustered_regions\toverlaps\tenvelopes\tdomains\treported_"
        "domains\tincluded_domains\tdescription\n";
  }
  for (const HmmerHit& hit : result.hits) {
    append_hit_row(text,
                   "{}\t{}\t{:.4g}\t{:.3f}\t{:.3f}\t{:.4g}\t{:.3f}\t{:.3f}\t{:.2f}\t{}\t{}\t{}\t{}"
                   "\t{}\t{}\t{}\t{}\n",
                   format_tsv_names(hit.target), format_tsv_names(result.query), hit,
                   format_tsv_field(hit.target.description));
  }
  return text;
}

std::string format_domain_tsv(const QueryResult& result, bool is_first_query) {
  std::string text;
  if (is_first_query) {
    text =
        "target\ttarget_accession\ttarget_length\tquery\tquery_accession\tquery_length\te_"
        "value\tbits\tbias\tdomain\tdomains\t"
        "c_e_value\ti_e_value\tdomain_bits\tdomain_bias\thmm_from\thmm_to\tseq_from\tseq_to\tenv_"
        "from\tenv_to\taccuracy\tdescription\n";
  }
  for (const ReportedDomain& domain : list_reported_domains(result)) {
    append_domain_row(text,
                      "{}\t{}\t{}\t{}\t{:.4g}\t{:.3f}\t{:.3f}\t{}\t{}\t{:.4g}\t{:.4g}\t{:.3f}\t{:."
                      "3f}\t{}\t{}\t{}\t{}\t{}\t{}\t{:.3f}\t{}\n",
                      format_tsv_names(domain.hit->target), format_tsv_names(result.query),
                      result.query.length, domain,
                      format_tsv_field(domain.hit->target.description));
  }
  return text;
}

}  // namespace vitgen
