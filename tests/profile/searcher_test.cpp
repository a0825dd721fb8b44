#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "tests/profile/profile_oracle.hpp"
#include "tests/profile/test_helpers.hpp"

namespace vitgen::test {
namespace {

constexpr std::array kScorings{Scoring::viterbi, Scoring::msv, Scoring::ssv};

TEST(Searcher, MatchesTheOracleOnEveryInstructionSet) {
  Random random(1);
  for (const Profile& profile : create_test_profiles(random)) {
    const EncodedTargets targets(Searcher(profile), sample_targets(random, profile, 70, 90));
    for (const Scoring scoring : kScorings) {
      const ProfileOracle oracle(profile, scoring);
      std::vector<double> expected;
      expected.reserve(targets.letters.size());
      for (const std::string& text : targets.letters) expected.push_back(oracle.compute_bits(text));
      for (const Isa isa : get_supported_isas()) {
        for (const bool use_float64 : {false, true}) {
          const std::vector<double> bits =
              Searcher(profile, {scoring, use_float64, {.isa = isa}}).score(targets.views);
          ASSERT_EQ(bits.size(), expected.size());
          for (std::size_t i = 0; i < bits.size(); ++i) {
            ASSERT_TRUE(is_within_score_tolerance(bits[i], expected[i]))
                << profile.name << ' ' << get_name(isa) << " wide " << use_float64 << ' '
                << targets.letters[i];
          }
        }
      }
    }
  }
}

TEST(Searcher, StaysExactWithWeightsAtTheLimitsOfFixedPoint) {
  Random random(10);
  const std::vector<std::vector<double>> extremes{
      {0, 1e-7, 1e-3}, {0, 5, 9, 12, 15}, {20, 50, 700, 1e30, INFINITY}};
  for (std::size_t trial = 0; trial < 150; ++trial) {
    Profile profile =
        create_random_profile(random, 2 + trial % 70, ProfileStyle::typical, Molecule::dna);
    const std::vector<double>& values = extremes[trial % 3];
    const auto perturb_cost = [&](double& cost) {
      if (random.sample_index(2 + trial % 20) == 0)
        cost = values[random.sample_index(values.size())];
    };
    for (Transitions& t : std::span(profile.transitions).subspan(1)) {
      for (double* cost : {&t.mm, &t.mi, &t.md, &t.im, &t.ii, &t.dm, &t.dd}) perturb_cost(*cost);
    }
    if (trial % 3 != 2) std::ranges::for_each(profile.match, perturb_cost);
    const ProfileOracle oracle(profile, Scoring::viterbi);
    const Searcher searcher(
        profile,
        {.scoring = Scoring::viterbi,
         .runtime = {.isa = get_supported_isas()[trial / 3 % get_supported_isas().size()]}});
    const EncodedTargets targets(searcher, sample_targets(random, profile, 20, 80));
    const std::vector<double> bits = searcher.score(targets.views);
    for (std::size_t i = 0; i < bits.size(); ++i) {
      ASSERT_TRUE(is_within_score_tolerance(bits[i], oracle.compute_bits(targets.letters[i])))
          << trial << ' ' << i;
    }
    ASSERT_TRUE(is_within_score_tolerance(
        oracle.score_alignment(targets.letters[0], searcher.domains(targets.views[0])), bits[0]));
    ASSERT_EQ(searcher.search(targets.views, {bits[0], false, false}).size(),
              std::ranges::count_if(bits, [&](double other) { return other >= bits[0]; }));
  }
}

TEST(Searcher, ScoreIsIndependentOfBatchAndThreadCount) {
  Random random(2);
  const Profile profile =
      create_random_profile(random, 150, ProfileStyle::typical, Molecule::protein);
  std::set<profile::VectorLayout> layouts;
  const Searcher single_threaded(
      profile, {.scoring = Scoring::viterbi, .runtime = {.threads = 1}},
      {.find_kernel = [&](const profile::KernelKey& key, const void*) -> KernelFunction {
        if (key.stage == profile::Stage::viterbi_int32) layouts.insert(key.layout);
        return nullptr;
      }});
  const EncodedTargets targets(single_threaded, sample_targets(random, profile, 3000, 300));
  const std::vector<double> batch_scores = single_threaded.score(targets.views);
  EXPECT_EQ(Searcher(profile, {.scoring = Scoring::viterbi, .runtime = {.threads = 3}})
                .score(targets.views),
            batch_scores);
  for (std::size_t i = 0; i < 500; ++i)
    ASSERT_EQ(single_threaded.score(targets.views[i]), batch_scores[i]);
  EXPECT_EQ(layouts.size(), 2);
}

TEST(Searcher, LosesNoHitAtAnyThreshold) {
  Random random(3);
  for (Profile profile : create_test_profiles(random)) {
    // Without statistics, the Viterbi filter runs for every finite threshold.
    profile.viterbi = profile.msv = std::nullopt;
    const Searcher searcher(profile, {kScorings.at(profile.get_node_count() % 3)});
    const EncodedTargets targets(searcher, sample_targets(random, profile, 100, 200));
    const std::vector<Hit> all_hits = searcher.search(targets.views);
    for (int trial = 0; trial < 8; ++trial) {
      const double min_bits = all_hits[random.sample_index(all_hits.size())].bits;
      std::vector<Hit> expected = all_hits;
      std::erase_if(expected, [&](const Hit& hit) { return hit.bits < min_bits; });
      ASSERT_TRUE(searcher.search(targets.views, {min_bits}) == expected)
          << profile.name << ' ' << min_bits;
    }
  }
}

TEST(Searcher, TracesAnAlignmentWithTheBestScore) {
  Random random(4);
  std::size_t multidomain_count = 0;
  for (const Profile& profile : create_test_profiles(random)) {
    for (const Scoring scoring : kScorings) {
      const ProfileOracle oracle(profile, scoring);
      const Searcher searcher(profile, {scoring});
      for (const std::string& text : sample_targets(random, profile, 20, 90)) {
        const std::vector<Domain> domains = searcher.domains(searcher.encode(text));
        multidomain_count += domains.size() > 1 ? 1 : 0;
        ASSERT_TRUE(is_within_score_tolerance(oracle.score_alignment(text, domains),
                                              oracle.compute_bits(text)))
            << profile.name << ' ' << text;
      }
    }
  }
  EXPECT_GT(multidomain_count, 10);
}

TEST(Searcher, StaysExactOnStrongHitsAndLongTargets) {
  Random random(5);
  const Profile profile =
      create_random_profile(random, 40, ProfileStyle::typical, Molecule::protein);
  const ProfileOracle oracle(profile, Scoring::viterbi);
  const Searcher searcher(profile, {Scoring::viterbi});
  std::string repeated_domains;
  while (repeated_domains.size() < 600'000)
    repeated_domains += sample_domain(random, profile, 1, 40);
  const double expected_bits = oracle.compute_bits(repeated_domains);
  EXPECT_GT(expected_bits, 10'000);
  EXPECT_TRUE(
      is_within_score_tolerance(searcher.score(searcher.encode(repeated_domains)), expected_bits));
  EXPECT_TRUE(is_within_score_tolerance(
      oracle.score_alignment(repeated_domains, searcher.domains(searcher.encode(repeated_domains))),
      expected_bits));

  const std::string random_target = sample_residues(random, Molecule::protein, 300'000);
  EXPECT_TRUE(is_within_score_tolerance(searcher.score(searcher.encode(random_target)),
                                        oracle.compute_bits(random_target)));
}

TEST(Searcher, WindowedSearchMatchesWholeTargetSearch) {
  Random random(9);
  for (int trial = 0; trial < 24; ++trial) {
    const Molecule molecule = trial % 2 == 0 ? Molecule::dna : Molecule::protein;
    const Profile profile = create_random_profile(
        random, 5 + 2 * trial, trial % 5 == 0 ? ProfileStyle::sparse : ProfileStyle::typical,
        molecule);
    std::string text = sample_residues(random, molecule, 40'000 + random.sample_index(20'000));
    for (int domain = 0; domain < trial % 4 * trial; ++domain) {
      text.insert(random.sample_index(text.size()),
                  sample_domain(random, profile, 1, profile.get_node_count()) +
                      (trial % 3 == 0 ? "*" : ""));
    }
    const Scoring scoring = kScorings.at(trial / 2 % 3);
    const Searcher windowed_searcher(profile, {scoring});
    const Searcher float64_searcher(profile, {scoring, true});
    const std::vector<std::uint8_t> codes = float64_searcher.encode(text);
    const double bits = float64_searcher.score(codes);
    ASSERT_EQ(windowed_searcher.score(codes), bits) << trial;
    ASSERT_TRUE(windowed_searcher.domains(codes) == float64_searcher.domains(codes)) << trial;
    ASSERT_EQ(windowed_searcher.search(std::array{Residues(codes)}, {bits, false, false}).size(),
              1);
  }
}

TEST(Searcher, StaysExactAcrossAnInsertionWithNearZeroCost) {
  Random random(6);
  Profile profile = create_random_profile(random, 20, ProfileStyle::typical, Molecule::dna);
  // Just under half a unit of the int32 stage, which would round it to 0.
  profile.transitions[10].ii = 4e-8;
  const std::string text = sample_domain(random, profile, 1, 10) + std::string(200'000, 'N') +
                           sample_domain(random, profile, 11, 20);
  const Searcher searcher(profile, {Scoring::viterbi});
  EXPECT_TRUE(
      is_within_score_tolerance(searcher.score(searcher.encode(text)),
                                ProfileOracle(profile, Scoring::viterbi).compute_bits(text)));
}

TEST(Searcher, FindsADomainOnTheMinusStrand) {
  Random random(7);
  const Profile profile = create_random_profile(random, 90, ProfileStyle::typical, Molecule::rna);
  const Searcher searcher(profile, {Scoring::viterbi});
  const std::vector<std::uint8_t> plus = searcher.encode(
      std::string(30, '*') + sample_domain(random, profile, 1, 90) + "*RYMKSWHBVDN");
  const std::vector<std::uint8_t> minus = compute_reverse_complement(plus);
  EXPECT_EQ(compute_reverse_complement(searcher.encode("ACGTURYMKSWHBVDNXI*")),
            searcher.encode("*TXNHBVDWSMKRYAACGT"));

  const std::vector<Hit> hits = searcher.search(std::array{Residues(minus)});
  ASSERT_EQ(hits.size(), 2);
  EXPECT_TRUE((hits[1] == Hit{0, Strand::minus, searcher.score(plus)}));
  const Domain plus_domain = searcher.domains(plus).at(0);
  const Domain minus_domain = searcher.domains(minus, Strand::minus).at(0);
  EXPECT_EQ(minus_domain.seq_from, plus.size() + 1 - plus_domain.seq_from);
  EXPECT_EQ(minus_domain.seq_to, plus.size() + 1 - plus_domain.seq_to);
}

TEST(Searcher, RejectsInvalidResiduesAndProfiles) {
  Random random(8);
  Profile profile = create_random_profile(random, 5, ProfileStyle::typical, Molecule::dna);
  const Searcher searcher(profile, {Scoring::viterbi});
  EXPECT_EQ(searcher.encode("a c\n._~"), searcher.encode("AC***"));
  EXPECT_THROW(std::ignore = searcher.encode("AC-G"), Error);
  EXPECT_THROW(std::ignore = searcher.encode("ACE"), Error);
  for (const std::size_t length : {1, 16, 17, 40}) {
    std::vector<std::uint8_t> codes(length, 1);
    codes.back() = get_target_code_count(Molecule::dna);
    EXPECT_THROW(std::ignore = searcher.score(codes), Error);
  }
  profile.match[3] = std::nan("");
  EXPECT_THROW(Searcher{profile}, Error);
  EXPECT_THROW(Searcher{Profile{}}, Error);
}

}  // namespace
}  // namespace vitgen::test
