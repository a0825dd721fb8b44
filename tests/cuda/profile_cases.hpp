#pragma once

#include <cstddef>
#include <string>

#include "tests/cuda/bundle/cases.hpp"

namespace vitgen::test {

/// Adds a case for a seeded protein profile, with targets for two blocks. Returns the profile.
Profile add_profile_case(Archive& archive, const std::string& name, CasePurpose purpose,
                         std::size_t node_count, Scoring scoring);

}  // namespace vitgen::test
