// Tests profile search with the cuda engine on the CUDA emulator.
#include <gtest/gtest.h>

#include <map>

#include "generator/engines/profile_engine.hpp"
#include "tests/cuda/emulator/emulator.hpp"
#include "tests/profile/consensus.hpp"
#include "tests/profile/profile_oracle.hpp"
#include "tests/profile/random_profile.hpp"

namespace vitgen::test {
namespace {

TEST(ProfileEngine, FindsEveryHitAndLoadsKernelsOncePerProfileShape) {
  Random random(1);
  for (const std::size_t node_count : {30, 50}) {
    const Profile profile =
        create_random_profile(random, node_count, ProfileStyle::typical, Molecule::protein);
    get_emulator().library_load_count = 0;
    const Searcher searcher = create_searcher(profile, Scoring::viterbi, {.engine = Engine::cuda});
    const ProfileOracle oracle(profile, Scoring::viterbi);
    std::vector<std::vector<std::uint8_t>> targets;
    std::map<std::size_t, double> expected;
    for (const std::string& target : sample_targets(random, profile, 40, 80)) {
      if (oracle.compute_bits(target) >= 5) expected[targets.size()] = oracle.compute_bits(target);
      targets.push_back(searcher.encode(target));
    }
    get_emulator().launch_count = 0;
    const std::vector<Hit> hits =
        searcher.search(std::vector<Residues>(targets.begin(), targets.end()), {.min_bits = 5});
    EXPECT_GT(get_emulator().launch_count, 0);
    EXPECT_FALSE(hits.empty());
    EXPECT_EQ(hits.size(), expected.size());
    for (const Hit& hit : hits) EXPECT_NEAR(hit.bits, expected[hit.target], 2e-3);
    // Both profiles have one shape. Unlike compilation, loading does not depend on the disk cache.
    EXPECT_EQ(get_emulator().library_load_count > 0, node_count == 30);
  }
}

TEST(ProfileEngine, GivesTheForwardHitsOfTheCpu) {
  Random random(2);
  const Profile profile =
      create_random_profile(random, 50, ProfileStyle::typical, Molecule::protein);
  const Searcher searcher = create_searcher(profile, Scoring::forward, {.engine = Engine::cuda});
  std::vector<std::vector<std::uint8_t>> targets;
  for (const std::string& target : sample_targets(random, profile, 60, 80))
    targets.push_back(
        searcher.encode(target + get_consensus(profile).substr(0, targets.size() % 30)));
  const std::vector<Residues> views(targets.begin(), targets.end());
  get_emulator().launch_count = 0;
  const std::vector<Hit> hits = searcher.search(views, {.min_bits = 0});
  EXPECT_GT(get_emulator().launch_count, 0);
  EXPECT_FALSE(hits.empty());
  EXPECT_TRUE(hits == Searcher(profile).search(views, {.min_bits = 0}));
}

}  // namespace
}  // namespace vitgen::test
