// Caches plans, because planning a large model takes longer than a short decoding job.
#pragma once

#include <functional>

#include "generator/backends/cpu/plan.hpp"
#include "generator/cache/fingerprint.hpp"

namespace vitgen {

/// Returns the result of `create_candidate()`, from the cache if present. The result's `build_plan`
/// is cached in the same way. `key` must cover every input of `create_candidate`.
PlanCandidate load_or_create_candidate(const Fingerprint& key,
                                       const std::function<PlanCandidate()>& create_candidate);

}  // namespace vitgen
