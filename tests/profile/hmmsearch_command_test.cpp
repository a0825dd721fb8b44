#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "generator/search/hmmer_tables.hpp"
#include "generator/search/hmmer_text.hpp"
#include "tests/profile/test_helpers.hpp"
#include "tests/support/error_assertions.hpp"
#include "tests/support/files.hpp"
#include "tests/support/subprocess.hpp"

namespace vitgen::test {
namespace {

using Arguments = std::vector<std::string>;
using testing::IsSubstring;

class HmmsearchCommand : public testing::Test {
 protected:
  ProcessResult run_hmmsearch(Arguments arguments) {
    arguments.insert(arguments.begin(), "hmmsearch");
    arguments.insert(arguments.end(), {profile_path, sequence_path});
    return run_vitgen(arguments);
  }

  /// Returns the rows of --tsvout after its header.
  std::vector<std::vector<std::string>> search_rows(Arguments arguments) {
    arguments.insert(arguments.end(), {"-o", "/dev/null", "--tsvout", "-"});
    const ProcessResult result = run_hmmsearch(arguments);
    EXPECT_EQ(result.exit_status, 0) << result;
    return parse_table(result.standard_output.substr(result.standard_output.find('\n') + 1));
  }

  TemporaryDirectory directory;
  std::string profile_path = get_source_path("examples/profile/knuckle.hmm");
  std::string sequence_path = get_source_path("examples/profile/proteins.fa");
};

TEST_F(HmmsearchCommand, AppliesThresholdsAndCutoffs) {
  const auto rows = search_rows({});
  ASSERT_EQ(rows.size(), 2);
  EXPECT_NEAR(parse_double(rows[0][5]), 68.7, 0.05);
  EXPECT_NEAR(parse_double(search_rows({"-Z", "300"}).at(0)[4]) / parse_double(rows[0][4]), 100,
              0.1);
  EXPECT_EQ(search_rows({"-T", "30"}).size(), 1);
  EXPECT_EQ(search_rows({"-E", "1e-15"}).size(), 1);
  EXPECT_EQ(search_rows({"--domT", "1000"}).at(0)[16], "0");
  EXPECT_EQ(search_rows({"--incT", "30"}).at(1)[17], "0");
  EXPECT_EQ(search_rows({"--nonull2"}).at(0)[6], "0.000");
  EXPECT_TRUE(search_rows({"--F3", "1e-100"}).empty());
  EXPECT_PRED_FORMAT2(IsSubstring, "no GA line", run_hmmsearch({"--cut_ga"}).standard_error);
  std::string text = read_file(profile_path);
  profile_path =
      directory.write_file("ga.hmm", text.insert(text.find("LENG"), "GA 30.00 1000.00;\n"));
  const auto gathered_rows = search_rows({"--cut_ga"});
  ASSERT_EQ(gathered_rows.size(), 1);
  EXPECT_EQ(gathered_rows[0][16], "0");
}

TEST_F(HmmsearchCommand, NamesInvalidOptions) {
  for (const Arguments& arguments : {Arguments{"--mpi"},
                                     {"--cut_ga", "-E", "1"},
                                     {"-E", "0"},
                                     {"--max", "--nobias"},
                                     {"--textw", "80"},
                                     {"--tformat", "embl"},
                                     {"--domE", "1", "--domT", "1"}}) {
    const ProcessResult result = run_hmmsearch(arguments);
    EXPECT_EQ(result.exit_status, 2);
    EXPECT_PRED_FORMAT2(IsSubstring, arguments[0], result.standard_error);
  }
  EXPECT_EQ(run_hmmsearch({"-o", directory / "a", "--tblout", directory / "./a"}).exit_status, 2);
}

TEST_F(HmmsearchCommand, RunsUnderHmmersNameWithAbbreviationsAndPipes) {
  std::filesystem::create_symlink(get_program_path(), directory / "hmmscan");
  const ProcessResult result =
      run_command({directory / "hmmscan", "--domtbl", directory / "table", "-", sequence_path},
                  read_file(profile_path));
  EXPECT_TRUE(result.standard_output.starts_with("# hmmscan :: ") &&
              result.standard_output.ends_with("//\n[ok]\n"))
      << result;
  EXPECT_PRED_FORMAT2(IsSubstring, "\nknuckle  ", read_file(directory / "table"));
}

TEST_F(HmmsearchCommand, LeavesNoOutputAfterAnError) {
  sequence_path = directory.write_file("bad.fa", read_file(sequence_path) + ">bad\nAC?D\n");
  EXPECT_EQ(run_hmmsearch({"-o", directory / "main", "--tblout", directory / "table"}).exit_status,
            1);
  EXPECT_FALSE(std::filesystem::exists(directory / "main") ||
               std::filesystem::exists(directory / "table"));
}

TEST_F(HmmsearchCommand, QuotesTsvFields) {
  sequence_path = directory.write_file("a.fa", ">a  say \"x\"\ty \r\nCYNCGRKGHIQRQCRE\n");
  EXPECT_TRUE(run_hmmsearch({"-o", "/dev/null", "--tsvout", "-"})
                  .standard_output.ends_with("\t\"say \"\"x\"\"\ty\"\n"));
}

/// Removes the lines that name the program, its files or its speed.
std::string remove_run_details(const std::string& text) {
  std::istringstream lines(text);
  std::string result;
  for (std::string line; std::getline(lines, line);) {
    const bool is_detail = line.starts_with("#=GF AU") ||
                           (line.starts_with("# ") && !line.starts_with("# STOCKHOLM") &&
                            (line.contains(':') || line.contains("HMMER") ||
                             line.contains("Copyright") || line.contains("Freely")));
    if (!is_detail) result += line + '\n';
  }
  return result;
}

TEST_F(HmmsearchCommand, WritesTheSameBytesAsAnInstalledHmmsearch) {
  if (run_command({"sh", "-c", "hmmsearch -h | grep -q Copyright"}).exit_status != 0)
    GTEST_SKIP() << "HMMER is not installed";
  const Arguments output_options{"-o", "-A", "--tblout", "--domtblout", "--pfamtblout"};
  for (const Arguments& options :
       {Arguments{}, Arguments{"--noali", "--acc", "--notextw", "--max", "--incT", "30"}}) {
    for (const bool is_hmmer : {true, false}) {
      Arguments command =
          is_hmmer ? Arguments{"hmmsearch"} : Arguments{get_program_path(), "hmmsearch"};
      command.insert(command.end(), options.begin(), options.end());
      for (const std::string& option : output_options)
        command.insert(command.end(), {option, directory / (is_hmmer ? "hmmer" + option : option)});
      command.insert(command.end(), {profile_path, sequence_path});
      ASSERT_EQ(run_command(command).exit_status, 0);
    }
    for (const std::string& option : output_options)
      EXPECT_EQ(remove_run_details(read_file(directory / option)),
                remove_run_details(read_file(directory / ("hmmer" + option))));
  }
}

class RandomLibrary : public testing::Test {
 protected:
  RandomLibrary() {
    std::string library_text;
    std::string fasta_text;
    for (std::size_t node_count = 20; node_count < 100; node_count += 10) {
      const Profile profile =
          create_random_profile(random, node_count, ProfileStyle::typical, Molecule::protein);
      library_text += format_hmmer_text(profile);
      for (const std::string& target : sample_targets(random, profile, 12, 150))
        fasta_text += ">t" + std::to_string(fasta_text.size()) + " more\n" + target + "\n";
    }
    profile_path = directory.write_file("p.hmm", library_text);
    sequence_path = directory.write_file("t.fa", fasta_text);
  }

  std::string create_report(const ProfileLibrary& library, const HmmerOptions& options) {
    TargetReader reader({sequence_path}, Molecule::protein);
    std::string text;
    run_hmmer_search(
        library, [&](std::size_t size) { return reader.read_batch(size); }, options,
        [&](const QueryResult& result) {
          text += format_query_text(result, options, {}) + format_domain_tsv(result, false);
        });
    return text;
  }

  TemporaryDirectory directory;
  Random random{51};
  std::string profile_path;
  std::string sequence_path;
};

TEST_F(RandomLibrary, OutputIsIndependentOfThreadCountBatchSizeAndMemory) {
  const ProfileLibrary library(profile_path);
  for (const HmmerProgram program : {HmmerProgram::hmmsearch, HmmerProgram::hmmscan}) {
    const std::string expected =
        create_report(library, {.program = program, .engine = {.runtime = {.threads = 1}}});
    EXPECT_PRED_FORMAT2(IsSubstring, "== domain 2", expected);
    for (const std::size_t size : {100, 5000}) {
      EXPECT_EQ(create_report(ProfileLibrary(profile_path, {.memory_limit = size}),
                              {.program = program,
                               .engine = {.runtime = {.threads = 3, .memory = 64 * size}},
                               .batch_size = size}),
                expected);
    }
  }
}

TEST_F(RandomLibrary, IsParsedOnceUntilItsFileChanges) {
  const LibraryOptions options{
      .min_cached_file_size = 0, .min_cached_file_age = {}, .cache = Cache(directory / "cache")};
  const ProfileLibrary parsed(profile_path, options);
  const ProfileLibrary cached(profile_path, options);
  EXPECT_TRUE(!parsed.is_cache_hit() && cached.is_cache_hit());
  EXPECT_EQ(create_report(cached, {}), create_report(parsed, {}));
  EXPECT_FALSE(ProfileLibrary(profile_path, {.min_cached_file_size = 0,
                                             .min_cached_file_age = std::chrono::hours(1),
                                             .cache = options.cache})
                   .is_cache_hit());

  const std::string first_profile_text = format_hmmer_text(parsed.load_profile(0));
  const std::filesystem::path image =
      *std::filesystem::directory_iterator(directory / "cache/libraries");
  std::fstream(image).seekp(200) << "corrupt";
  EXPECT_PRED_FORMAT2(IsSubstring, "corrupt", capture_error_message([&] {
                        return ProfileLibrary(profile_path, options).load_profile(0);
                      }));
  EXPECT_FALSE(ProfileLibrary(profile_path, options).is_cache_hit());
  std::filesystem::resize_file(image, 1000);
  EXPECT_FALSE(ProfileLibrary(profile_path, options).is_cache_hit());

  std::ofstream(profile_path, std::ios::app) << first_profile_text;
  EXPECT_EQ(ProfileLibrary(profile_path, options).size(), parsed.size() + 1);
}

}  // namespace
}  // namespace vitgen::test
