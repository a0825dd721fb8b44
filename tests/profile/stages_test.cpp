#include "runtime/profile/stages.hpp"

#include <gtest/gtest.h>

#include "tests/profile/profile_oracle.hpp"
#include "tests/profile/test_helpers.hpp"

namespace vitgen::test {
namespace {

using profile::Candidate;
using profile::FixedPointStage;
using profile::LogOdds;
using profile::Stage;

std::vector<Candidate> create_candidates(const LogOdds& odds, const Profile& profile,
                                         const EncodedTargets& targets) {
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i < targets.views.size(); ++i) {
    if (!targets.views[i].empty())
      candidates.emplace_back(odds, profile.molecule, targets.views[i], i);
  }
  return candidates;
}

TEST(ViterbiFilter, NeverUnderestimatesAndIsTight) {
  Random random(11);
  double total_excess = 0;
  double sample_count = 0;
  for (const Profile& profile : create_test_profiles(random)) {
    const LogOdds odds = profile::convert_to_log_odds(profile, Scoring::viterbi);
    if (!profile::FixedPointRange(odds).is_usable()) continue;
    const EncodedTargets targets(Searcher(profile), sample_targets(random, profile, 70, 400));
    const ProfileOracle oracle(profile, Scoring::viterbi);
    std::vector<double> exact;
    exact.reserve(targets.letters.size());
    for (const std::string& text : targets.letters)
      exact.push_back(oracle.compute_bits(text, false));
    for (const Isa isa : get_supported_isas()) {
      const profile::Backend backend;
      const Options options{.isa = isa};
      const FixedPointStage viterbi_filter(Stage::viterbi_filter, odds,
                                           profile::FixedPointRange(odds), backend, options);
      std::vector<Candidate> candidates = create_candidates(odds, profile, targets);
      viterbi_filter.score_candidates(candidates);
      for (const Candidate& candidate : candidates) {
        const double bound = candidate.length_model.score_offset + candidate.relative_score +
                             viterbi_filter.compute_error_bound(candidate);
        ASSERT_GE(bound, exact[candidate.index]) << profile.name << ' ' << get_name(isa);
        if (!std::isfinite(bound - exact[candidate.index])) continue;
        total_excess += bound - exact[candidate.index];
        ++sample_count;
      }
    }
  }
  EXPECT_GT(sample_count, 500);
  EXPECT_LT(total_excess / sample_count, 0.3);
}

/// Each target has two short hits separated by a long deletion that crosses lanes and often strips.
std::vector<std::string> create_long_deletion_targets(Random& random, const Profile& profile) {
  std::vector<std::string> texts;
  for (std::size_t first_node = 1; first_node + 100 < profile.get_node_count(); first_node += 13) {
    const std::size_t second_node = first_node + 8 + random.sample_index(80);
    texts.push_back(sample_domain(random, profile, first_node, first_node + 7) +
                    sample_domain(random, profile, second_node, second_node + 7));
  }
  return texts;
}

TEST(FixedPointStages, PropagateDeletionsAcrossLanesAndStrips) {
  Random random(13);
  for (const std::size_t node_count : {512, 513, 1025, 2100}) {
    Profile profile =
        create_random_profile(random, node_count, ProfileStyle::typical, Molecule::protein);
    for (std::size_t node = 1; node < node_count; ++node) {
      if (node / 60 % 4 == 1) continue;
      profile.transitions[node].dd = 0.01;
      profile.transitions[node].dm = 0.7;
    }
    const LogOdds odds = profile::convert_to_log_odds(profile, Scoring::viterbi);
    const profile::FixedPointRange range(odds);
    ASSERT_TRUE(range.is_usable());
    const EncodedTargets targets(Searcher(profile), create_long_deletion_targets(random, profile));
    const ProfileOracle oracle(profile, Scoring::viterbi);
    std::vector<double> exact;
    exact.reserve(targets.letters.size());
    for (const std::string& text : targets.letters)
      exact.push_back(oracle.compute_bits(text, false));
    for (const Isa isa : get_supported_isas()) {
      for (const Stage stage : {Stage::viterbi_filter, Stage::viterbi_int32}) {
        const profile::Backend backend;
        const Options options{.isa = isa};
        std::vector<Candidate> candidates = create_candidates(odds, profile, targets);
        FixedPointStage(stage, odds, range, backend, options).score_candidates(candidates);
        for (const Candidate& candidate : candidates) {
          const double relative_score =
              exact[candidate.index] - candidate.length_model.score_offset;
          if (relative_score > range.max_relative_score - 1) continue;
          ASSERT_GE(candidate.relative_score, relative_score - 0.01)
              << node_count << ' ' << get_name(isa);
          ASSERT_LE(candidate.relative_score,
                    relative_score + (stage == Stage::viterbi_filter ? 1 : 0.001));
        }
      }
    }
  }
}

}  // namespace
}  // namespace vitgen::test
