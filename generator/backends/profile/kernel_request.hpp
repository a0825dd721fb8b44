#pragma once

#include <cstddef>
#include <string>

#include "generator/specialize/request.hpp"
#include "vitgen/profile_backend.hpp"

namespace vitgen {

/// The number of leading preludes in every profile request that depend on no macro.
inline constexpr std::size_t kSharedProfilePreludeCount = 2;

/// Returns the request that specialises the kernel `key` to `plan`.
SpecializationRequest create_profile_request(const profile::KernelKey& key, const void* plan);

constexpr int get_score_bits(profile::Stage stage) {
  return stage == profile::Stage::viterbi_saturating ? 16 : 8 << static_cast<int>(stage);
}

std::string get_name(Molecule molecule);
std::string get_name(profile::Stage stage);
std::string get_name(profile::VectorLayout layout);

}  // namespace vitgen
