// `vitgen hmmsearch` and `vitgen hmmscan` against HMMER's output for Pfam profiles and yeast.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "tests/profile/test_helpers.hpp"
#include "tests/support/files.hpp"
#include "tests/support/subprocess.hpp"

namespace vitgen::test {
namespace {

using Row = std::vector<std::string>;

std::string read_answer(const std::string& name) {
  return run_command({"gzip", "-dc", get_data_path("hmmsearch/" + name + ".gz")}).standard_output;
}

/// Splits the lines that are not comments into words.
std::vector<Row> parse_rows(const std::string& text) {
  std::vector<Row> rows;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    if (!line.starts_with('#'))
      rows.emplace_back(std::istream_iterator<std::string>(words),
                        std::istream_iterator<std::string>());
  }
  return rows;
}

std::multiset<Row> select_columns(const std::vector<Row>& rows,
                                  const std::vector<std::size_t>& columns) {
  std::multiset<Row> result;
  for (const Row& row : rows) {
    Row selected = columns.empty() ? row : Row();
    for (const std::size_t column : columns) selected.push_back(row.at(column));
    result.insert(selected);
  }
  return result;
}

/// The fraction of the rows that are equal in `columns`, or in all columns if none is given.
double measure_agreement(const std::vector<Row>& actual, const std::vector<Row>& expected,
                         const std::vector<std::size_t>& columns = {}) {
  std::vector<Row> common;
  std::ranges::set_intersection(select_columns(actual, columns), select_columns(expected, columns),
                                std::back_inserter(common));
  return static_cast<double>(common.size()) /
         static_cast<double>(std::max(actual.size(), expected.size()));
}

class HmmsearchConformance : public testing::Test {
 protected:
  void SetUp() override { VITGEN_REQUIRE_DATA(); }

  /// Runs the command, compares its tables with those named `answer`, and returns its main output.
  std::string check_tables(Row arguments, const std::string& answer) {
    arguments.insert(
        arguments.end(),
        {"--tblout", directory / "hits", "--domtblout", directory / "domains",
         get_data_path("hmmsearch/pfam100.hmm.gz"), get_data_path("hmmsearch/yeast.fa.gz")});
    const ProcessResult result = run_vitgen(arguments);
    EXPECT_EQ(result.exit_status, 0) << result.standard_error;
    const std::vector<Row> hits = parse_rows(read_file(directory / "hits"));
    const std::vector<Row> expected_hits = parse_rows(read_answer(answer + ".tbl"));
    EXPECT_EQ(measure_agreement(hits, expected_hits, {0, 2}), 1);
    EXPECT_GE(measure_agreement(hits, expected_hits), 0.99);
    const std::vector<Row> domains = parse_rows(read_file(directory / "domains"));
    const std::vector<Row> expected_domains = parse_rows(read_answer(answer + ".domtbl"));
    EXPECT_GE(measure_agreement(domains, expected_domains), 0.98);
    EXPECT_GE(measure_agreement(domains, expected_domains, {0, 3, 15, 16, 17, 18, 19, 20}), 0.995);
    return result.standard_output;
  }

  TemporaryDirectory directory;
};

std::vector<Row> parse_filter_counts(const std::string& text) {
  std::vector<Row> rows = parse_rows(text);
  std::erase_if(rows, [](const Row& row) { return row.empty() || row[0] != "Passed"; });
  return rows;
}

TEST_F(HmmsearchConformance, Hmmsearch) {
  const std::string text = check_tables({"hmmsearch", "--tsvout", directory / "tsv"}, "search");
  const std::string expected_text = read_answer("search.txt");
  EXPECT_EQ(parse_filter_counts(text), parse_filter_counts(expected_text));
  EXPECT_GE(measure_agreement(parse_rows(text), parse_rows(expected_text)), 0.99);

  std::map<std::pair<std::string, std::string>, double> unrounded_bits;
  for (const Row& row : parse_table(read_answer("unrounded.tsv")))
    unrounded_bits[{row[0], row[1]}] = parse_double(row[2]);
  for (const Row& row : parse_table(read_file(directory / "tsv"))) {
    if (row.at(12) != "0") continue;
    EXPECT_NEAR(parse_double(row[5]), unrounded_bits.at({row[2], row[0]}), 0.01) << row[0];
  }
}

TEST_F(HmmsearchConformance, GatheringCutoffsOnTheSlowestInstructionSet) {
  check_tables({"hmmsearch", "--cut_ga", "-o", "/dev/null", "--isa",
                std::string(get_name(get_supported_isas().back()))},
               "search_ga");
}

TEST_F(HmmsearchConformance, Hmmscan) {
  std::vector<Row> rows = parse_rows(check_tables({"hmmscan"}, "scan"));
  const std::vector<Row> expected = parse_rows(read_answer("scan_first60.txt"));
  rows.resize(expected.size());
  EXPECT_GE(measure_agreement(rows, expected), 0.995);
}

}  // namespace
}  // namespace vitgen::test
