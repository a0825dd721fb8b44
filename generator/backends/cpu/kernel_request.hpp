#pragma once

#include "generator/backends/cpu/plan.hpp"
#include "generator/cache/fingerprint.hpp"
#include "generator/specialize/request.hpp"

namespace vitgen {

/// Creates the request to specialize the template of `kernel`.
SpecializationRequest create_request(const PlanCandidate& candidate, const Kernel& kernel);

/// Hashes the plan of a sum-product `kernel`. It holds no weights, so models with the same topology
/// share their compiled code.
Fingerprint compute_topology_fingerprint(const Kernel& kernel);

}  // namespace vitgen
