#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "generator/search/profile_scan.hpp"
#include "tests/profile/consensus.hpp"
#include "tests/profile/profile_oracle.hpp"
#include "tests/profile/test_helpers.hpp"
#include "tests/support/files.hpp"
#include "tests/support/subprocess.hpp"

namespace vitgen::test {
namespace {

using Row = std::vector<std::string>;

std::string format_fasta(const std::vector<std::string>& targets) {
  std::string text;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    text += ">t" + std::to_string(i) + " more\n" + targets[i] + "\n";
  }
  return text;
}

class SearchCommand : public testing::Test {
 protected:
  ProcessResult run_search(const std::vector<std::string>& options) {
    std::vector<std::string> arguments{"search", "--score", score,
                                       directory.write_file("p.hmm", format_hmmer_text(profile)),
                                       directory.write_file("t.fa", format_fasta(targets))};
    arguments.insert(arguments.end(), options.begin(), options.end());
    return run_vitgen(arguments);
  }

  /// Runs the search and returns the rows after the header.
  std::vector<Row> search_rows(const std::vector<std::string>& options) {
    const ProcessResult result = run_search(options);
    EXPECT_EQ(result.exit_status, 0) << result;
    return parse_table(result.standard_output.substr(result.standard_output.find('\n') + 1));
  }

  TemporaryDirectory directory;
  std::string score = "viterbi";
  Random random{31};
  Profile profile = create_random_profile(random, 60, ProfileStyle::typical, Molecule::protein);
  std::vector<std::string> targets = sample_targets(random, profile, 200, 200);
};

TEST_F(SearchCommand, PrintsEveryPairWithItsStatistics) {
  EXPECT_TRUE(run_search({}).standard_output.starts_with(
      "profile\tname\tlength\tbits\tp_value\te_value\taccession\n"));
  const std::vector<Row> all_rows = search_rows({"--all"});
  ASSERT_EQ(all_rows.size(), targets.size());
  const ProfileOracle oracle(profile, Scoring::viterbi);
  for (std::size_t i = 0; i < all_rows.size(); ++i) {
    ASSERT_EQ(Row(all_rows[i].begin(), all_rows[i].begin() + 3),
              (Row{profile.name, "t" + std::to_string(i), std::to_string(targets[i].size())}));
    ASSERT_TRUE(
        is_within_score_tolerance(parse_double(all_rows[i][3]), oracle.compute_bits(targets[i])));
    const double p =
        -std::expm1(-std::exp(-0.7 * (parse_double(all_rows[i][3]) - profile.viterbi->mu)));
    ASSERT_NEAR(parse_double(all_rows[i][4]), p, p * 1e-6);
    ASSERT_NEAR(parse_double(all_rows[i][5]), 200 * p, 200 * p * 1e-6);
  }
}

TEST_F(SearchCommand, SelectsTheSameRowsThatItPrintsWithAll) {
  const auto filter_rows = [all_rows = search_rows({"--all"})](std::size_t column, double min_value,
                                                               double max_value) {
    std::vector<Row> kept;
    std::ranges::copy_if(all_rows, std::back_inserter(kept), [&](const Row& row) {
      return parse_double(row[column]) >= min_value && parse_double(row[column]) <= max_value;
    });
    EXPECT_TRUE(!kept.empty() && kept.size() < all_rows.size());
    return kept;
  };
  EXPECT_EQ(search_rows({}), filter_rows(5, 0, 10));
  EXPECT_EQ(search_rows({"-E", "0.01"}), filter_rows(5, 0, 0.01));
  EXPECT_EQ(search_rows({"-T", "-5"}), filter_rows(3, -5, INFINITY));
  EXPECT_EQ(search_rows({"-Z", "2e6"}).size(), filter_rows(4, 0, 5e-6).size());
  EXPECT_EQ(search_rows({"--filter", "-T", "30"}), filter_rows(3, 30, INFINITY));
  EXPECT_LT(search_rows({"--filter", "-E", "100"}).size(), filter_rows(5, 0, 100).size());
}

TEST_F(SearchCommand, PrintsOnlyBitsWithoutStatistics) {
  const std::size_t strong_hit_count = search_rows({"-T", "10"}).size();
  profile.viterbi = profile.msv = profile.forward = std::nullopt;
  targets.emplace_back();
  const std::vector<Row> actual = search_rows({"-T", "10", "--filter"});
  ASSERT_EQ(actual.size(), strong_hit_count);
  EXPECT_EQ(Row(actual[0].begin() + 4, actual[0].end()), (Row{".", ".", "."}));
  EXPECT_EQ(search_rows({"-E", "1e-9"}), search_rows({"-T", "-1000"}));
  EXPECT_EQ(search_rows({"--all"}).back(), (Row{profile.name, "t200", "0", "-inf", ".", ".", "."}));
}

TEST_F(SearchCommand, ReportsDomainsAndAlignmentsOnBothStrands) {
  const std::string consensus = "GGATCACAGTCTACACTGCTCACTCCAACC";
  profile = create_random_profile(random, consensus.size(), ProfileStyle::typical, Molecule::dna);
  for (std::size_t i = 0; i < profile.match.size(); ++i) {
    profile.match[i] = -std::log("ACGT"[i % 4] == consensus[i / 4] ? 0.97 : 0.01);
  }
  targets = {"NNGGTTGGAGTGAGCAGAAATGTAGACTGTGATCC"};
  EXPECT_EQ(run_search({"--report", "domains", "-T", "10"}).standard_output,
            "profile\tname\thmm_from\thmm_to\tseq_from\tseq_to\tstrand\taccession\tbits\te_"
            "value\tenv_from\tenv_to\n"
            "random30\tt0\t1\t30\t35\t3\t-\t.\t.\t.\t.\t.\n");
  EXPECT_TRUE(search_rows({"-T", "10", "--strand", "plus"}).empty());
  const std::string text = run_search({"--report", "alignments", "-T", "10"}).standard_output;
  EXPECT_EQ(text.substr(text.find('\n')), R"(

  domain 1 of 1: nodes 1-30, residues 35-3
    random30  1 GGATCACAGTCTACA...CTGCTCACTCCAACC 30
                GGATCACAGTCTACA   CTGCTCACTCCAACC
    t0       35 GGATCACAGTCTACAtttCTGCTCACTCCAACC 3

)");
}

TEST_F(SearchCommand, ReadsTextAndNumericInput) {
  targets = {"ACDY", "WWX*k"};
  const std::vector<Row> expected = search_rows({"--all"});
  const ProcessResult result =
      run_vitgen({"search", directory / "p.hmm",
                  directory.write_file("a.ess", "1\n0 4\n0 1 2 19\n"), "-", "--all"},
                 "WW-*k\n");
  EXPECT_EQ(result.exit_status, 1);
  const std::vector<Row> actual =
      parse_table(run_vitgen({"search", directory / "p.hmm", directory / "a.ess", "-", "--all",
                              "--score", score, "--unknown", "missing"},
                             "WW-*k\n")
                      .standard_output);
  ASSERT_EQ(actual.size(), 3);
  for (std::size_t i = 0; i < 2; ++i) {
    EXPECT_EQ(actual[i + 1][1], std::to_string(i));
    EXPECT_EQ(actual[i + 1][3], expected[i][3]);
  }
}

TEST_F(SearchCommand, RejectsInvalidInputAndOptions) {
  for (const Row& options :
       {Row{"--all", "-E", "1"}, Row{"--all", "--filter"}, Row{"-E", "-1"}, Row{"-Z", "0"},
        Row{"-T", "nan"}, Row{"--score", "backward"}, Row{"--cut-ga"}, Row{"--max", "--filter"}}) {
    EXPECT_EQ(run_search(options).exit_status, 2) << options[0];
  }
  EXPECT_EQ(run_search({"--engine", "graphblas"}).exit_status, 1);
  targets = {"ACD", "AC-D"};
  const ProcessResult result = run_search({"-o", directory / "out.tsv"});
  EXPECT_EQ(result.exit_status, 1);
  for (const char* part : {"t.fa:4:", "t1", "'-'"})
    EXPECT_NE(result.standard_error.find(part), std::string::npos) << result;
  EXPECT_FALSE(std::filesystem::exists(directory / "out.tsv"));
}

TEST_F(SearchCommand, NamesUnsupportedFormats) {
  for (const auto& [text, name] : {std::pair{"ID   HBB_HUMAN\n", "UniProt"},
                                   {"LOCUS       A1\n", "GenBank"},
                                   {"# STOCKHOLM 1.0\n", "Stockholm"},
                                   {"CLUSTAL W\n", "Clustal"},
                                   {"HMMER3/f\n", "profile, not sequences"}}) {
    const ProcessResult result =
        run_vitgen({"search", directory.write_file("p.hmm", format_hmmer_text(profile)), "-",
                    "--unknown", "missing"},
                   text);
    EXPECT_EQ(result.exit_status, 1);
    EXPECT_NE(result.standard_error.find(name), std::string::npos) << result;
  }
}

TEST_F(SearchCommand, WarnsOfDnaInputForProteinProfileAndOfMissingStatistics) {
  EXPECT_EQ(run_search({}).standard_error, "");
  profile.viterbi = profile.msv = profile.forward = std::nullopt;
  EXPECT_NE(run_search({"-E", "1"}).standard_error.find("no STATS"), std::string::npos);
  EXPECT_EQ(run_search({"-T", "1"}).standard_error, "");
  targets.assign(3, sample_residues(random, Molecule::dna, 100));
  EXPECT_NE(run_search({"--all"}).standard_error.find("look like DNA"), std::string::npos);
  EXPECT_EQ(run_search({"--quiet"}).standard_error, "");
}

TEST_F(SearchCommand, OutputIsIndependentOfThreadCountBatchSizeAndMemory) {
  std::string library = format_hmmer_text(profile);
  for (std::size_t node_count = 10; node_count < 100; node_count += 10) {
    library += format_hmmer_text(
        create_random_profile(random, node_count, ProfileStyle::typical, Molecule::protein));
  }
  ScanOptions options{directory.write_file("p.hmm", library),
                      {directory.write_file("t.fa", format_fasta(targets))}};
  options.input_paths.push_back(options.input_paths[0]);
  const auto create_report = [&] {
    std::string text;
    scan_profiles(options, [&](std::string_view part) { text += part; });
    return text;
  };
  for (const SearchReportKind kind : {SearchReportKind::scores, SearchReportKind::alignments}) {
    options.report = kind;
    options.scoring = kind == SearchReportKind::scores ? Scoring::viterbi : Scoring::forward;
    options.engine.runtime = {};
    options.engine.runtime.threads = 1;
    options.batch_size = std::nullopt;
    const std::string expected = create_report();
    EXPECT_GT(expected.size(), 5000);
    options.engine.runtime.threads = 3;
    for (const std::size_t size : {100, 5000, 1'000'000}) {
      options.batch_size = options.engine.runtime.memory = size;
      EXPECT_EQ(create_report(), expected) << size;
    }
  }
}

TEST_F(SearchCommand, ReportsTheHitsOfHmmsearchByDefault) {
  score = "forward";
  const std::vector<Row> rows = search_rows({});
  EXPECT_EQ(run_vitgen({"search", directory / "p.hmm", directory / "t.fa"}).standard_output,
            run_search({}).standard_output);
  const std::vector<Row> expected =
      parse_table(run_vitgen({"hmmsearch", "-o", "/dev/null", "--tsvout", "-", directory / "p.hmm",
                              directory / "t.fa"})
                      .standard_output);
  ASSERT_EQ(rows.size() + 1, expected.size());
  for (const Row& row : rows) {
    const auto found =
        std::ranges::find(expected, row[1], [](const Row& other) { return other[0]; });
    ASSERT_NE(found, expected.end());
    EXPECT_NEAR(parse_double(row[3]), parse_double(found->at(5)), 1e-3);
  }
  EXPECT_GT(search_rows({"--max"}).size(), rows.size());
  EXPECT_EQ(search_rows({"--all"}).size(), targets.size());
}

TEST_F(SearchCommand, DistinguishesProfilesThatShareAName) {
  const std::string text = format_hmmer_text(profile);
  const auto add_lines = [&](const std::string& lines) {
    return std::string(text).insert(text.find("LENG"), lines);
  };
  const std::string fasta_path =
      directory.write_file("t.fa", format_fasta({get_consensus(profile)}));
  const ProcessResult result =
      run_vitgen({"search", "-", fasta_path, "--cut-ga"}, add_lines("ACC A1\nGA 5 5;\n") +
                                                              add_lines("ACC A2\nGA 5\n") +
                                                              add_lines("ACC A3\nGA 900 5\n"));
  const std::vector<Row> rows = parse_table(result.standard_output);
  ASSERT_EQ(rows.size(), 3) << result;
  EXPECT_EQ(rows[1].back() + rows[2].back() + result.standard_error, "A1A2");
  EXPECT_NE(
      run_vitgen({"search", "-", fasta_path}, text + text).standard_error.find("NAME 'random60'"),
      std::string::npos);
}

TEST_F(SearchCommand, CountsBothStrandsInTheSearchSpace) {
  profile = create_random_profile(random, 30, ProfileStyle::typical, Molecule::dna);
  targets = {"ACGTAC", "GGATCC", "TTAGGC"};
  for (const auto& [strand, comparison_count] : {std::pair{"both", 6}, {"plus", 3}}) {
    const Row row = search_rows({"--all", "--strand", strand}).at(0);
    EXPECT_NEAR(parse_double(row[5]) / parse_double(row[4]), comparison_count, 1e-6);
  }
}

TEST_F(SearchCommand, ScoresEachCopyInALongDnaTargetAlone) {
  profile = create_random_profile(random, 60, ProfileStyle::typical, Molecule::dna);
  const std::string copy = get_consensus(profile);
  std::string minus_copy;
  for (const std::uint8_t code : compute_reverse_complement(Searcher(profile).encode(copy)))
    minus_copy += kTargetLetters[code];
  // The period is coprime to the part length, so that some copies straddle two parts.
  constexpr std::size_t kCopyCount = 80;
  constexpr std::size_t kPeriod = 613;
  std::string target;
  for (std::size_t i = 0; i < kCopyCount; ++i)
    target += (i % 2 == 0 ? copy : minus_copy) +
              sample_residues(random, Molecule::dna, kPeriod - copy.size());
  ScanOptions options{directory.write_file("p.hmm", format_hmmer_text(profile)),
                      {directory.write_file("t.fa", format_fasta({"ACGT", target, "ACGT"}))}};
  options.threshold.max_e_value = 1e-6;
  for (const std::size_t part_length : {1, 6'200, 1'000'000}) {
    options.part_length = part_length;
    const auto create_rows = [&](SearchReportKind kind) {
      options.report = kind;
      std::string text;
      scan_profiles(options, [&](std::string_view part) { text += part; });
      return parse_table(text.substr(text.find('\n') + 1));
    };
    const std::vector<Row> rows = create_rows(SearchReportKind::domains);
    ASSERT_EQ(rows.size(), kCopyCount) << part_length;
    for (std::size_t i = 0; i < kCopyCount; ++i) {
      const bool is_plus = i < kCopyCount / 2;
      const std::size_t start = kPeriod * (is_plus ? 2 * i : 2 * (kCopyCount - i) - 1);
      EXPECT_NEAR(parse_double(rows[i][4]),
                  static_cast<double>(start + (is_plus ? 1 : copy.size())), 3);
      EXPECT_NEAR(parse_double(rows[i][8]), parse_double(rows[0][8]), 3);
    }
    const std::vector<Row> hits = create_rows(SearchReportKind::scores);
    ASSERT_EQ(hits.size(), 2);
    EXPECT_EQ(hits[1][2], std::to_string(target.size()));
    // Each strand has one comparison for each 375 residues, the default length of a window.
    EXPECT_NEAR(parse_double(hits[1][5]) / parse_double(hits[1][4]),
                4 + 2 * static_cast<double>(target.size()) / 375, 0.01);
  }
}

TEST_F(SearchCommand, SpecialisedKernelsMatchGenericKernels) {
  for (const Row& options : {Row{"-T", "-5"}, Row{"--score", "forward"},
                             Row{"--filter", "--score", "msv", "--isa",
                                 std::string(get_name(get_supported_isas().back()))}}) {
    Row generated = options;
    generated.insert(generated.end(), {"--engine", "generated"});
    EXPECT_EQ(search_rows(generated), search_rows(options));
  }
}

TEST_F(SearchCommand, SpecialisedKernelsMatchGenericKernelsWithMultipleStrips) {
  profile = create_random_profile(random, 600, ProfileStyle::typical, Molecule::protein);
  targets.resize(20);
  const std::string isa(get_name(get_supported_isas().back()));
  EXPECT_EQ(search_rows({"--all", "--isa", isa, "--engine", "generated"}), search_rows({"--all"}));
}

TEST_F(SearchCommand, BenchCommandAcceptsProfiles) {
  ASSERT_EQ(run_search({}).exit_status, 0);
  const ProcessResult result = run_vitgen(
      {"bench", directory / "p.hmm", "--input", directory / "t.fa", "--json", "--seconds", "0",
       "--report", "path", "--engines", "reference,generic,graphblas"});
  ASSERT_EQ(result.exit_status, 0) << result;
  for (const char* part :
       {"\"sequences\": 200", "\"run\"", "this engine does not support profiles"}) {
    EXPECT_NE(result.standard_output.find(part), std::string::npos) << result;
  }
}

}  // namespace
}  // namespace vitgen::test
