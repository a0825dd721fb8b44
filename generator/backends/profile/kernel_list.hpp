#pragma once

#include <cstddef>
#include <functional>

#include "vitgen/profile_backend.hpp"

namespace vitgen {

/// One kernel of a profile, with its plan and its estimated cost.
struct PlannedKernel {
  profile::KernelKey key;
  /// Valid only during the call to `visit`.
  const void* plan;
  std::size_t table_bytes;
  /// Vector operations for each residue of a target.
  double operations_per_residue;
};

/// Visits each kernel that a Viterbi search may run with `isa`, which this CPU need not support.
void for_each_kernel(const Profile& profile, Isa isa, bool use_float64,
                     const std::function<void(const PlannedKernel&)>& visit);

}  // namespace vitgen
