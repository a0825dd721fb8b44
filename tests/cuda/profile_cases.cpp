#include "tests/cuda/profile_cases.hpp"

#include <algorithm>
#include <deque>
#include <string>

#include "generator/backends/cuda/kernel_source.hpp"
#include "tests/profile/profile_oracle.hpp"
#include "tests/profile/random_profile.hpp"

namespace vitgen::test {

Profile add_profile_case(Archive& archive, const std::string& name, CasePurpose purpose,
                         std::size_t node_count, Scoring scoring) {
  Random random(node_count);
  const ProfileStyle style =
      purpose == CasePurpose::shape ? ProfileStyle::low_gap_cost : ProfileStyle::typical;
  Profile profile = create_random_profile(random, node_count, style, Molecule::protein);
  const bool is_gapped = scoring == Scoring::viterbi;
  KernelCase test_case{.name_text = name,
                       .purpose = purpose,
                       .scoring = scoring,
                       .transitions = profile.transitions,
                       .match = profile.match};

  std::deque<std::string> sources;
  for (const bool is_paired : {false, true}) {
    test_case.shapes.push_back(cuda::ProfileShape::select_shape(node_count, is_gapped, is_paired));
    test_case.sources.emplace_back(
        sources.emplace_back(cuda::generate_kernel_source(test_case.shapes.back())));
  }

  const Searcher searcher(profile);
  const ProfileOracle oracle(profile, scoring);
  std::deque<std::vector<std::uint8_t>> residues;
  for (const std::string& target :
       sample_targets(random, profile, 45, std::max<std::size_t>(60, node_count / 4))) {
    residues.push_back(searcher.encode(target));
    test_case.samples.push_back(
        {std::as_bytes(std::span(residues.back())), oracle.compute_bits(target)});
  }
  append_case(archive, test_case);
  return profile;
}

}  // namespace vitgen::test
