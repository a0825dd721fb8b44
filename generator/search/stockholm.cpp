#include "generator/search/stockholm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string_view>
#include <vector>

#include "generator/search/hmmer_text.hpp"
#include "runtime/profile/accuracy_aligner.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kBlockWidth = 200;

struct Row {
  std::string name;
  const HmmerHit* hit;
  const HmmerDomain* entry;
};

/// Calls `visit(node, column, insertion_length)` for each 0-based node of `domain`, with the column
/// of its match or deletion and the number of inserted residues that follow.
template <class Visit>
void for_each_node(const Domain& domain, const Visit& visit) {
  std::size_t node = domain.hmm_from - 1;
  for (std::size_t column = 0; column < domain.states.size(); ++node) {
    const std::size_t next_column =
        std::min(domain.states.find_first_not_of('I', column + 1), domain.states.size());
    visit(node, column, next_column - column - 1);
    column = next_column;
  }
}

/// The columns of the alignment: one for each node, and after it as many as its longest insertion.
class ColumnLayout {
 public:
  ColumnLayout(std::size_t node_count, const std::vector<Row>& rows)
      : node_columns_(node_count + 1) {
    for (const Row& row : rows) {
      for_each_node(row.entry->domain,
                    [&](std::size_t node, std::size_t /*column*/, std::size_t length) {
                      node_columns_[node + 1] = std::max(node_columns_[node + 1], length);
                    });
    }
    for (std::size_t node = 0; node < node_count; ++node)
      node_columns_[node + 1] += node_columns_[node] + 1;
  }

  /// Returns a line with `node_symbol` for each node and `.` in the other columns.
  [[nodiscard]] std::string create_line(char node_symbol) const {
    std::string line(node_columns_.back(), '.');
    for (std::size_t node = 0; node + 1 < node_columns_.size(); ++node)
      line[node_columns_[node]] = node_symbol;
    return line;
  }

  /// Spreads a line of `domain` over the columns. Half of an insertion is aligned left, and the
  /// rest right.
  [[nodiscard]] std::string spread_line(const Domain& domain, std::string_view text,
                                        char gap) const {
    std::string line = create_line(gap);
    for_each_node(domain, [&](std::size_t node, std::size_t column, std::size_t length) {
      const std::size_t right_length = length - length / 2;
      text.copy(&line[node_columns_[node]], 1 + length / 2, column);
      text.copy(&line[node_columns_[node + 1] - right_length], right_length,
                column + 1 + length / 2);
    });
    return line;
  }

  /// The mean of the rows' posteriors at each node.
  [[nodiscard]] std::string compute_posterior_consensus(const std::vector<Row>& rows) const {
    std::vector<double> sums(node_columns_.size() - 1);
    std::vector<std::size_t> counts(sums.size());
    for (const Row& row : rows) {
      const Domain& domain = row.entry->domain;
      for_each_node(domain, [&](std::size_t node, std::size_t column, std::size_t /*length*/) {
        const char symbol = domain.posteriors[column];
        if (symbol == '.') return;
        sums[node] += symbol == '*'   ? 1
                      : symbol == '0' ? 0.01F
                                      : static_cast<float>((symbol - '0') / 10.0);
        ++counts[node];
      });
    }
    std::string line = create_line('.');
    for (std::size_t node = 0; node < sums.size(); ++node) {
      if (counts[node] > 0)
        line[node_columns_[node]] = profile::encode_posterior(
            static_cast<float>(sums[node] / static_cast<double>(counts[node])));
    }
    return line;
  }

 private:
  /// The column of each node, followed by the number of columns.
  std::vector<std::size_t> node_columns_;
};

std::vector<Row> list_rows(const QueryResult& result) {
  std::vector<Row> rows;
  for (const HmmerHit& hit : result.hits) {
    for (const HmmerDomain& entry : hit.domains) {
      if (entry.is_included)
        rows.push_back(
            {fmt::format("{}/{}-{}", hit.target.name, entry.domain.seq_from, entry.domain.seq_to),
             &hit, &entry});
    }
  }
  return rows;
}

}  // namespace

std::size_t count_included_domains(const QueryResult& result) {
  std::size_t count = 0;
  for (const HmmerHit& hit : result.hits) count += hit.count_domains(&HmmerDomain::is_included);
  return count;
}

std::string format_stockholm(const QueryResult& result, bool wraps_lines) {
  const std::vector<Row> rows = list_rows(result);
  const HmmerRecordName& query = result.query;
  std::string text = fmt::format("# STOCKHOLM 1.0\n#=GF ID {}\n", query.name);
  const auto out = std::back_inserter(text);
  if (!query.accession.empty()) fmt::format_to(out, "#=GF AC {}\n", query.accession);
  if (!query.description.empty()) fmt::format_to(out, "#=GF DE {}\n", query.description);
  fmt::format_to(out, "#=GF AU hmmsearch (HMMER {})\n\n", get_hmmer_version());

  std::size_t name_width = 0;
  for (const Row& row : rows) name_width = std::max(name_width, row.name.size());
  const ColumnLayout layout(query.length, rows);
  std::vector<std::pair<std::string, std::string>> lines;
  for (const auto& [name, hit, entry] : rows) {
    const HmmerRecordName& target = hit->target;
    fmt::format_to(out, "#=GS {:{}} DE [subseq from] {}\n", name, name_width,
                   target.description.empty() ? target.name : target.description);
    lines.emplace_back(name, layout.spread_line(entry->domain, entry->lines.target, '-'));
    lines.emplace_back(fmt::format("#=GR {:{}} PP", name, name_width),
                       layout.spread_line(entry->domain, entry->domain.posteriors, '.'));
  }
  lines.emplace_back("#=GC PP_cons", layout.compute_posterior_consensus(rows));
  lines.emplace_back("#=GC RF", layout.create_line('x'));

  const std::size_t column_count = lines.back().second.size();
  const std::size_t block_width = wraps_lines ? kBlockWidth : column_count;
  for (std::size_t column = 0; column < column_count; column += block_width) {
    text += '\n';
    for (const auto& [label, line] : lines)
      fmt::format_to(out, "{:{}} {}\n", label, name_width + 8,
                     std::string_view(line).substr(column, block_width));
  }
  return text + "//\n";
}

}  // namespace vitgen
