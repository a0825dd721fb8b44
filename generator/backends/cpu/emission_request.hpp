#pragma once

#include <cstddef>

#include "generator/specialize/request.hpp"
#include "runtime/cpu/emission_tables.hpp"

namespace vitgen {

/// The number of leading preludes of an emission request that do not depend on the instruction set.
inline constexpr std::size_t kSharedEmissionPreludeCount = 2;

/// Creates the request to specialize the emission kernel to `plan`, which must outlive it.
SpecializationRequest create_emission_request(const kernel::EmissionPlan& plan, Isa isa);

}  // namespace vitgen
