#include "generator/formats/hmmer.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "tests/formats/sample_files.hpp"
#include "tests/profile/random_profile.hpp"
#include "tests/support/error_assertions.hpp"

namespace vitgen::test {
namespace {

const std::string kProfileText(kSmallHmm);

std::string replace_all(const std::string& from, const std::string& to,
                        std::string text = kProfileText) {
  for (std::size_t offset = text.find(from); offset != std::string::npos;
       offset = text.find(from, offset + to.size())) {
    text.replace(offset, from.size(), to);
  }
  return text;
}

std::string round_trip_profiles(const std::string& text,
                                std::size_t block_size = ByteSource::kBufferCapacity) {
  std::string result;
  for (const Profile& profile : read_profiles(ByteSource::open_memory("a.hmm", text, block_size))) {
    result += format_hmmer_text(profile);
  }
  return result;
}

std::vector<Profile> parse_profiles(const std::string& text) {
  return read_profiles(ByteSource::open_memory("a.hmm", text));
}

std::string get_parse_error(const std::string& text) {
  return capture_error_message([&] { return parse_profiles(text); });
}

TEST(HmmerFile, ParsesValuesExactly) {
  const Profile profile = parse_profiles(kProfileText).at(0);
  EXPECT_EQ(profile.name, "tiny");
  EXPECT_EQ(profile.molecule, Molecule::dna);
  EXPECT_EQ(profile.match, (std::vector<double>{0.35667, 2.30259, 2.30259, 2.30259, 12.00001,
                                                INFINITY, 0.69315, 0.69}));
  EXPECT_EQ(profile.transitions.at(1).ii, 0.91629);
  EXPECT_EQ(profile.transitions.at(1).dd, 1.20397);
  EXPECT_EQ(profile.msv->mu, -4.5);
  EXPECT_EQ(profile.viterbi->lambda, 0.72);
}

TEST(HmmerFile, IgnoresFormattingDifferences) {
  const std::string expected = round_trip_profiles(kProfileText);
  const std::string without_final_newline = kProfileText.substr(0, kProfileText.size() - 1);
  for (const std::string& text :
       {replace_all("\n", "\r\n"), replace_all("\n", "\r"), replace_all("\n", " \n\n# note\n"),
        replace_all("  ", "\t"), "\xEF\xBB\xBF" + kProfileText, without_final_newline,
        replace_all("DNA", "dna"), replace_all("3/f", "3/b", replace_all(" - - -", " -")),
        replace_all("LENG", "COM " + std::string(300'000, 'x') + "\nLENG")}) {
    EXPECT_EQ(round_trip_profiles(text), expected) << text.substr(0, 200);
  }
  EXPECT_EQ(round_trip_profiles(replace_all("\n", "\r\n"), 1), expected);
  EXPECT_EQ(
      round_trip_profiles(without_final_newline + kProfileText + "\xEF\xBB\xBF" + kProfileText),
      expected + expected + expected);
}

TEST(HmmerFile, ParsesOptionalFields) {
  const Profile profile =
      parse_profiles(
          replace_all(
              "LENG",
              "ACC PF1.2\nDESC  two words \r\nMAXL 70\nGA 25.5 20;\nTC 3\nCONS yes\nRF no\nLENG"))
          .at(0);
  EXPECT_EQ(profile.accession + '|' + profile.description, "PF1.2|two words");
  EXPECT_EQ(profile.max_length, 70);
  EXPECT_EQ(profile.gathering_cutoffs->domain_bits, 20);
  EXPECT_EQ(profile.trusted_cutoffs->domain_bits, 3);
  EXPECT_FALSE(profile.noise_cutoffs);
  EXPECT_TRUE(profile.consensus.starts_with('a') && profile.reference_annotation.empty());
  EXPECT_EQ(profile.composition, std::vector(4, 1.38629));
  EXPECT_TRUE(parse_profiles(replace_all("  COMPO   1.38629  1.38629  1.38629  1.38629\n", ""))
                  .at(0)
                  .composition.empty());
  EXPECT_TRUE(get_parse_error(replace_all("LENG", "GA high\nLENG"))
                  .starts_with("a.hmm:3: GA must be a number"));
}

TEST(HmmerFile, UsesFormatAStatisticsForViterbiAndMsv) {
  const Profile profile = parse_profiles(replace_all("MSV       -4.5", "VLAMBDA",
                                                     replace_all("VITERBI   -5.5  0.72", "VMU -6")))
                              .at(0);
  EXPECT_EQ(profile.viterbi->mu, -6);
  EXPECT_EQ(profile.viterbi->lambda, 0.71);
  EXPECT_EQ(profile.msv->mu, -6);
}

TEST(HmmerFile, RoundTripsRandomProfiles) {
  Random random(21);
  const std::string text =
      format_hmmer_text(
          create_random_profile(random, 900, ProfileStyle::impossible_matches, Molecule::protein)) +
      format_hmmer_text(create_random_profile(random, 1, ProfileStyle::sparse, Molecule::rna));
  EXPECT_EQ(round_trip_profiles(text), text);
}

TEST(HmmerFile, ReportsTheLineAndCauseOfAParseError) {
  Random random(22);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "a.hmm: the file contains no profile"},
      {replace_all("HMMER3/f", "HMMER2.0"), "a.hmm:1: this is a HMMER2 profile"},
      {replace_all("3/f", "3/g"), "a.hmm:1: expected a profile"},
      {"\xBA\xED\xED\xE8....", "a.hmm: this is a pressed or binary profile (.h3m)"},
      {"\xF3\xE6\xE6\xB3....", "a.hmm: this is a pressed filter file"},
      {">s\nACGT\n", "a.hmm:1: this file contains sequences"},
      {replace_all("NAME", "NOM"), "a.hmm:8: the profile has no NAME"},
      {replace_all("LENG  2", "LENG 1e9"), "a.hmm:3: LENG must be an integer from 1 to 100000"},
      {replace_all("LENG  2", "LENG 3"), "a.hmm:19: expected node 3"},
      {replace_all("LENG  2", "LENG 1"), "a.hmm:16: expected '//'"},
      {replace_all("DNA", "coins"), "a.hmm:4: ALPH is 'coins'"},
      {replace_all("DNA", "amino"), "a.hmm:10: expected 20 COMPO values"},
      {replace_all("amino", "DNA",
                   format_hmmer_text(
                       create_random_profile(random, 2, ProfileStyle::typical, Molecule::protein))),
       "a.hmm:13: the line has more emissions than ALPH allows"},
      {replace_all("0.72", "0"), "a.hmm:6: the lambda of STATS must be greater than 0"},
      {replace_all("0.91629", "-0.9162"), "a.hmm:15: '-0.9162' is invalid in the transitions"},
      {replace_all("0.91629", "nan"), "a.hmm:15: 'nan' is invalid in"},
      {replace_all("0.91629", "0,91629"), "a.hmm:15: '0,91629' is invalid in"},
      {replace_all("  1.20397", ""), "a.hmm:15: expected 7 transitions, but the line has 6"},
      {kProfileText + "junk\n", "a.hmm:20: expected a profile"}};
  for (const auto& [text, message] : cases)
    EXPECT_EQ(get_parse_error(text).substr(0, message.size()), message);
}

TEST(HmmerFile, RejectsTruncationAtEveryOffset) {
  for (std::size_t size = 0; size + 1 < kProfileText.size(); ++size) {
    EXPECT_TRUE(get_parse_error(kProfileText.substr(0, size)).starts_with("a.hmm")) << size;
  }
}

}  // namespace
}  // namespace vitgen::test
