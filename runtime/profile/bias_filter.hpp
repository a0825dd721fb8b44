#pragma once

#include <array>

#include "runtime/profile/probability_kernels.hpp"
#include "vitgen/profile.hpp"

namespace vitgen::profile {

/// A two-state null model that switches between the background and the profile's mean composition.
/// A target that resembles the profile only in composition scores as well under it.
class BiasFilter {
 public:
  BiasFilter(const Profile& profile, Isa isa);

  /// The score of `target`, which must not be empty, relative to the first null model.
  [[nodiscard]] double compute_bias_bits(Residues target) const;

 private:
  const ProbabilityKernels& kernels_;
  /// The odds of each code in the state with the profile's composition.
  std::array<float, kPaddedCodeCount> odds_{};
  double stay_probability_;
};

}  // namespace vitgen::profile
