// `vitgen search` against HMMER 3.4's own generic Viterbi and MSV, on its tutorial and test data.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "tests/profile/test_helpers.hpp"
#include "tests/support/files.hpp"
#include "tests/support/subprocess.hpp"

namespace vitgen::test {
namespace {

using Table = std::vector<std::vector<std::string>>;

struct ConformanceCase {
  std::string profile;
  std::string input;
  Table hmmer;
  Table float64;
};

std::vector<ConformanceCase> load_conformance_cases() {
  std::vector<ConformanceCase> cases;
  for (const auto& entry : std::filesystem::directory_iterator(get_data_path("hmmer/f64"))) {
    const std::string stem = entry.path().stem();
    const std::string profile = stem.substr(0, stem.find("__"));
    const std::string input = stem.substr(profile.size() + 2);
    const bool is_paper_input = input == "covid-19";
    cases.push_back(
        {get_data_path((is_paper_input ? "paper/models/" : "hmmer/") + profile + ".hmm"),
         get_data_path(is_paper_input ? "paper/sequences/covid-19.fasta"
                                      : "hmmer/" + input + ".fa"),
         parse_table(read_file(get_data_path("hmmer/" + stem + ".tsv"))),
         parse_table(read_file(entry.path()))});
  }
  return cases;
}

Table run_search(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"search", "--score", "viterbi", "--all", "--strand", "plus"});
  const ProcessResult result = run_vitgen(arguments);
  EXPECT_EQ(result.exit_status, 0) << result;
  return parse_table(result.standard_output);
}

void check_scores(const ConformanceCase& test_case, bool is_viterbi, Isa isa) {
  const Table rows =
      run_search({test_case.profile, test_case.input, "--score", is_viterbi ? "viterbi" : "msv",
                  "--isa", std::string(get_name(isa))});
  ASSERT_EQ(rows.size(), test_case.hmmer.size());
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const auto& hmmer = test_case.hmmer[i];
    SCOPED_TRACE(test_case.profile + " " + hmmer[2]);
    ASSERT_EQ(rows[i][1] + " " + rows[i][2], hmmer[2] + " " + hmmer[3]);
    const double bits = parse_double(rows[i][3]);
    EXPECT_TRUE(
        is_within_score_tolerance(bits, parse_double(test_case.float64[i][is_viterbi ? 2 : 3])));
    if (std::isinf(bits)) continue;
    const double tolerance = 0.001 + 1e-6 * parse_double(hmmer[3]);
    EXPECT_NEAR(bits, parse_double(hmmer[is_viterbi ? 6 : 8]), tolerance);
    if (is_viterbi) {
      EXPECT_NEAR(parse_double(rows[i][4]), parse_double(hmmer[7]),
                  2 * tolerance * parse_double(hmmer[7]));
    }
  }
}

TEST(HmmerConformance, Scores) {
  VITGEN_REQUIRE_DATA();
  std::size_t pair_count = 0;
  for (const ConformanceCase& test_case : load_conformance_cases()) {
    pair_count += test_case.hmmer.size() - 1;
    for (const Isa isa : get_supported_isas()) {
      check_scores(test_case, true, isa);
      check_scores(test_case, false, isa);
    }
  }
  EXPECT_EQ(pair_count, 331);
}

TEST(HmmerConformance, Domains) {
  VITGEN_REQUIRE_DATA();
  for (const ConformanceCase& test_case : load_conformance_cases()) {
    std::map<std::string, std::string> domains_by_target;
    for (const auto& row :
         run_search({test_case.profile, test_case.input, "--report", "domains"})) {
      std::string& domain_list = domains_by_target[row[1]];
      domain_list +=
          (domain_list.empty() ? "" : ",") + row[2] + "-" + row[3] + ":" + row[4] + "-" + row[5];
    }
    for (const auto& row : std::span(test_case.hmmer).subspan(1)) {
      EXPECT_EQ(domains_by_target.contains(row[2]) ? domains_by_target[row[2]] : "-", row.back())
          << row[0] << ' ' << row[2];
    }
  }
}

std::string get_variant_path(const std::string& name) {
  return get_data_path("hmmer/forms/" + name);
}

TEST(HmmerConformance, EveryFileVariantScoresAsTheCanonicalFile) {
  VITGEN_REQUIRE_DATA();
  const std::string globins = get_data_path("hmmer/globins4.hmm");
  const std::string expected_bits = run_search({globins, get_variant_path("plain.fa")}).at(1).at(3);
  const auto count_matching_rows = [&](const Table& rows) {
    return std::ranges::count_if(rows, [&](const auto& row) { return row.at(3) == expected_bits; });
  };
  for (const char* name : {"blank.fa", "bom.fa", "comment.fa", "crlf.fa", "emptyrec.fa",
                           "noname.fa", "nonl.fa", "reads.fq"}) {
    EXPECT_EQ(count_matching_rows(run_search({globins, get_variant_path(name)})), 1) << name;
  }
  for (const char* name :
       {"crlf.hmm", "nocompo.hmm", "nostats.hmm", "two.hmm", "unknown.hmm", "v3a.hmm", "v3e.hmm"}) {
    EXPECT_EQ(
        count_matching_rows(run_search({get_variant_path(name), get_variant_path("plain.fa")})), 1)
        << name;
  }
  EXPECT_EQ(count_matching_rows(run_search({globins, get_variant_path("dup.fa")})), 2);
  EXPECT_EQ(count_matching_rows(run_search({globins, get_variant_path("multi.fa.gz")})), 2);
  EXPECT_EQ(count_matching_rows(
                run_search({get_variant_path("mixed.hmm"), get_variant_path("plain.fa")})),
            2);
  EXPECT_EQ(run_search({globins, get_variant_path("empty.fa")}).size(), 1);
  EXPECT_EQ(run_search({globins, get_variant_path("star.fa")}).at(1).at(2), "147");
  EXPECT_EQ(run_search({globins, get_variant_path("dot.fa")}).at(1).at(2), "148");
  EXPECT_EQ(run_search({get_variant_path("rna.hmm"), get_data_path("hmmer/odd_dna.fa")}),
            run_search({get_data_path("hmmer/MADE1.hmm"), get_data_path("hmmer/odd_dna.fa")}));
  EXPECT_EQ(run_vitgen({"search", globins, get_variant_path("gap.fa")}).exit_status, 1);
  EXPECT_NE(run_vitgen({"search", get_variant_path("trunc.hmm"), get_variant_path("plain.fa")})
                .standard_error.find("truncated"),
            std::string::npos);
}

}  // namespace
}  // namespace vitgen::test
