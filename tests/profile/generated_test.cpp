// Tests the code that vitgen_add_decoder generates for a profile.
#include <gtest/gtest.h>

#include "generator/backends/profile/kernel_list.hpp"
#include "generator/emit/profile_source.hpp"
#include "generator/formats/hmmer.hpp"
#include "tests/profile/test_helpers.hpp"
#include "tests/support/files.hpp"
#include "zinc_knuckle.hpp"

namespace vitgen::test {
namespace {

Profile read_knuckle_profile() {
  return read_profiles(get_source_path("examples/profile/knuckle.hmm")).at(0);
}

TEST(GeneratedProfile, ContainsTheProfileAndEveryKernel) {
  const CompiledProfile& compiled = zinc_knuckle::model();
  EXPECT_EQ(format_hmmer_text(compiled.profile), format_hmmer_text(read_knuckle_profile()));
  for (const Isa isa : get_supported_isas()) {
    for_each_kernel(compiled.profile, isa, false, [&](const PlannedKernel& kernel) {
      EXPECT_NE(compiled.backend.find_kernel(kernel.key, kernel.plan), nullptr) << get_name(isa);
    });
  }
}

TEST(GeneratedProfile, AgreesWithTheGenericKernelsBitForBit) {
  Random random(41);
  const Profile profile = read_knuckle_profile();
  const EncodedTargets targets(Searcher(profile), sample_targets(random, profile, 300, 200));
  for (const Isa isa : get_supported_isas()) {
    for (const Scoring scoring : {Scoring::forward, Scoring::viterbi, Scoring::msv}) {
      const SearchOptions options{scoring, false, {.isa = isa}};
      const Searcher generated(zinc_knuckle::model(), options);
      const Searcher generic(profile, options);
      for (const Selection selection : {Selection{}, Selection{-3}, Selection{-5, true}}) {
        EXPECT_TRUE(generated.search(targets.views, selection) ==
                    generic.search(targets.views, selection));
      }
      for (const Residues target : targets.views) {
        ASSERT_EQ(generated.score(target), generic.score(target));
        ASSERT_TRUE(generated.domains(target) == generic.domains(target));
      }
    }
  }
}

TEST(GeneratedProfile, EscapesTheProfileName) {
  Profile profile = read_knuckle_profile();
  profile.name = "*/\"\\";
  const auto files = generate_cpp(
      profile,
      {.naming = make_output_names("a.hmm", "", ""), .isas = {Isa::sse2}, .use_float64 = true});
  EXPECT_NE(files.at(1).text.find(R"("*/\"\\")"), std::string::npos);
}

TEST(GeneratedProfile, RejectsMultipleProfilesAndTheLevelOption) {
  const std::string text = format_hmmer_text(read_knuckle_profile());
  EXPECT_THROW(read_single_profile(ByteSource::open_memory("a.hmm", text + text)), Error);
  EXPECT_THROW(generate_cpp(read_knuckle_profile(),
                            {.naming = make_output_names("a.hmm", "", ""), .level = 1}),
               Error);
}

}  // namespace
}  // namespace vitgen::test
