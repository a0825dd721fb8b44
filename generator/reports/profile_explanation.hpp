#pragma once

#include <string>

#include "vitgen/isa.hpp"
#include "vitgen/profile.hpp"

namespace vitgen {

/// Describes the profile's size, and the stages and kernels of a Viterbi search with `isa`.
std::string explain_profile(const Profile& profile, Isa isa, bool use_float64);

/// Returns the first nodes and their transition probabilities as a Graphviz graph.
std::string format_profile_as_dot(const Profile& profile);

}  // namespace vitgen
