#include "runtime/profile/forward_pipeline.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <tuple>

#include "tests/profile/consensus.hpp"
#include "tests/profile/pipeline_oracle.hpp"
#include "tests/profile/test_helpers.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen::test {
namespace {

EncodedTargets sample_nonempty_targets(Random& random, const Profile& profile, std::size_t count) {
  std::vector<std::string> texts = sample_targets(random, profile, count, 90);
  std::erase(texts, "");
  return {Searcher(profile), texts};
}

TEST(HmmerFilters, MatchTheOracleOnEveryInstructionSet) {
  Random random(21);
  std::size_t finite_viterbi_count = 0;
  for (const Profile& profile : create_test_profiles(random)) {
    const PipelineOracle oracle(profile);
    const profile::LogOdds odds = profile::convert_to_log_odds(profile, Scoring::forward);
    const EncodedTargets targets = sample_nonempty_targets(random, profile, 24);
    for (std::size_t i = 0; i < targets.views.size(); ++i) {
      SCOPED_TRACE(profile.name + ' ' + targets.letters[i]);
      const double msv_bits = oracle.compute_msv_bits(targets.letters[i]);
      const double viterbi_bits = oracle.compute_viterbi_bits(targets.letters[i]);
      const double bias_bits = oracle.compute_bias_bits(targets.letters[i]);
      for (const Isa isa : get_supported_isas()) {
        const std::span target(&targets.views[i], 1);
        ASSERT_TRUE(is_within_score_tolerance(
            profile::MsvFilter(odds, isa, {}).select_targets(target, -INFINITY).at(0).msv_bits,
            msv_bits));
        ASSERT_NEAR(profile::BiasFilter(profile, isa).compute_bias_bits(target[0]), bias_bits,
                    1e-3);
        // Near overflow, or with impossible transitions, the filter only needs to pass the target.
        const double actual = profile::ViterbiFilter(odds, isa, {}).score_targets(target, {}).at(0);
        if (viterbi_bits > 25 || viterbi_bits < -30 ||
            !profile::FixedPointRange(odds).is_usable()) {
          ASSERT_GE(actual, std::min(viterbi_bits < -30 ? -kInfinity : viterbi_bits - 1e-6, 20.0));
        } else {
          ASSERT_NEAR(actual, viterbi_bits, 1e-6);
          ++finite_viterbi_count;
        }
      }
    }
  }
  EXPECT_GT(finite_viterbi_count, 200);
}

void expect_oracle_domains(const PipelineOracle& oracle, const std::string& target,
                           const profile::ScoredTarget& actual) {
  const PipelineOracle::TargetAnalysis expected = oracle.analyse_target(target);
  ASSERT_EQ(actual.counts.region_count, expected.regions.size());
  ASSERT_EQ(
      actual.counts.clustered_region_count,
      std::ranges::count(expected.regions, true, &PipelineOracle::Region::has_multiple_domains));
  EXPECT_NEAR(actual.counts.expected_domain_count, expected.expected_domain_count, 1e-3);
  if (expected.regions.empty()) {
    EXPECT_TRUE(is_within_score_tolerance(actual.hit.bits + actual.hit.bias, expected.bits));
  }
  for (const Domain& domain : actual.hit.domains) {
    const auto region =
        std::ranges::find_if(expected.regions, [&](const PipelineOracle::Region& other) {
          return other.from <= domain.env_from && domain.env_to <= other.to;
        });
    ASSERT_NE(region, expected.regions.end());
    const PipelineOracle::EnvelopeAnalysis envelope = oracle.analyse_envelope(
        target.substr(domain.env_from - 1, domain.env_to - domain.env_from + 1), target.size());
    EXPECT_TRUE(is_within_score_tolerance(domain.bits + domain.bias, envelope.bits));
    EXPECT_NEAR(domain.accuracy, envelope.accuracy, 1e-3);
    EXPECT_EQ(domain.states.size() - std::ranges::count(domain.states, 'I'),
              domain.hmm_to - domain.hmm_from + 1);
    EXPECT_EQ(domain.states.size() - std::ranges::count(domain.states, 'D'),
              domain.seq_to - domain.seq_from + 1);
    if (region->has_multiple_domains) continue;
    EXPECT_EQ(std::pair(domain.env_from, domain.env_to), std::pair(region->from, region->to));
    EXPECT_NEAR(domain.bias, envelope.bias, 3e-3);
  }
}

TEST(ForwardPipeline, MatchesTheOracleOnEveryInstructionSet) {
  Random random(22);
  std::size_t domain_count = 0;
  std::size_t clustered_count = 0;
  for (const Profile& profile : create_test_profiles(random)) {
    const PipelineOracle oracle(profile);
    const EncodedTargets targets =
        sample_nonempty_targets(random, profile, profile.get_node_count() < 100 ? 12 : 4);
    for (const Isa isa : get_supported_isas()) {
      const std::vector<profile::ScoredTarget> results =
          profile::ForwardPipeline(profile, isa, {})
              .search_targets(targets.views, profile::kNoFilters, {}, {});
      ASSERT_EQ(results.size(), targets.views.size());
      for (const profile::ScoredTarget& result : results) {
        SCOPED_TRACE(profile.name + ' ' + targets.letters[result.hit.target]);
        expect_oracle_domains(oracle, targets.letters[result.hit.target], result);
        domain_count += result.hit.domains.size();
        clustered_count += result.counts.clustered_region_count;
      }
    }
  }
  EXPECT_GT(domain_count, 100);
  EXPECT_GT(clustered_count, 10);
}

TEST(ForwardPipeline, FindsDomainsAcrossTheBlocksOfALongTarget) {
  Random random(23);
  const Profile profile =
      create_random_profile(random, 24, ProfileStyle::typical, Molecule::protein);
  std::string target = sample_residues(random, Molecule::protein, 140'000);
  const std::string consensus = get_consensus(profile);
  for (const std::size_t position : {0, 65'530, 131'072, 139'976})
    target.replace(position, consensus.size(), consensus);
  const std::vector<std::uint8_t> codes = Searcher(profile).encode(target);
  const auto results =
      profile::ForwardPipeline(profile, get_supported_isas().front(), {})
          .search_targets(std::array{Residues(codes)}, profile::kNoFilters, {}, {});
  EXPECT_GE(results.at(0).hit.domains.size(), 4);
  expect_oracle_domains(PipelineOracle(profile), target, results.at(0));
}

TEST(ForwardPipeline, SplitsATandemArrayThatExceedsTheMatrixLimit) {
  Random random(24);
  const Profile profile =
      create_random_profile(random, 60, ProfileStyle::typical, Molecule::protein);
  const std::string repeat = sample_domain(random, profile, 1, 60);
  std::string target;
  while (target.size() < 110'000) target += repeat;
  const Searcher searcher(profile);
  const std::size_t domain_count = searcher.domains(searcher.encode(target)).size();
  EXPECT_GE(domain_count + 2, target.size() / repeat.size());
  EXPECT_LE(domain_count, 2 * target.size() / repeat.size());
}

TEST(ForwardSearcher, AlignsOneDomainAcrossAStop) {
  Random random(25);
  const Profile profile =
      create_random_profile(random, 60, ProfileStyle::typical, Molecule::protein);
  std::string target;
  for (std::size_t node = 1; node <= 60; ++node)
    target += sample_domain(random, profile, node, node)[0];
  target[30] = '*';
  const Searcher searcher(profile);
  const std::vector<Domain> domains = searcher.domains(searcher.encode(target));
  ASSERT_EQ(domains.size(), 1);
  EXPECT_TRUE(domains[0].seq_from < 31 && domains[0].seq_to > 31);
}

TEST(ForwardSearcher, ResultsAreIndependentOfBatchFilterAndThreadCount) {
  Random random(26);
  const Profile profile = create_random_profile(random, 150, ProfileStyle::typical, Molecule::dna);
  const Searcher searcher(profile, {.runtime = {.threads = 1}});
  std::vector<std::string> texts = sample_targets(random, profile, 1000, 300);
  for (std::size_t i = 0; i < texts.size(); i += 5)
    texts[i] += get_consensus(profile).substr(i % 90, 60);
  const EncodedTargets targets(searcher, texts);
  const std::vector<Hit> hits = searcher.search(targets.views, {.min_bits = 5});
  ASSERT_GT(hits.size(), 100);
  EXPECT_TRUE(
      Searcher(profile, {.runtime = {.threads = 3}}).search(targets.views, {.min_bits = 5}) ==
      hits);
  for (const Hit& hit : std::span(hits).first(40))
    ASSERT_TRUE(searcher.domains(targets.views[hit.target], hit.strand) == hit.domains);
  EXPECT_EQ(searcher.search(std::span(targets.views).first(30)).size(), 60);
  EXPECT_THROW(Searcher(profile, {.use_float64 = true}), Error);
}

TEST(Searcher, ChecksForCancellationWithinOneLongTarget) {
  Random random(27);
  const Profile profile =
      create_random_profile(random, 400, ProfileStyle::typical, Molecule::protein);
  const std::vector<std::uint8_t> target =
      Searcher(profile).encode(sample_residues(random, Molecule::protein, 2'000'000));
  for (const auto& [scoring, use_float64] :
       {std::pair(Scoring::forward, false), {Scoring::viterbi, false}, {Scoring::viterbi, true}}) {
    int call_count = 0;
    const auto cancel_on_sixth_call = [&] {
      if (++call_count == 6) throw std::range_error("cancelled");
    };
    const Searcher searcher(
        profile,
        {scoring, use_float64, {.threads = 1, .cancellation_callback = cancel_on_sixth_call}});
    EXPECT_THROW(std::ignore = searcher.score(target), std::range_error);
  }
}

}  // namespace
}  // namespace vitgen::test
