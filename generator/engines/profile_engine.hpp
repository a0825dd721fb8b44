#pragma once

#include "generator/engines/engine.hpp"
#include "vitgen/search.hpp"

namespace vitgen {

/// Both use `options.engine`, and throw Error if it does not support profiles or is not available.
profile::Backend create_profile_backend(const Profile& profile, const EngineOptions& options);
Searcher create_searcher(const Profile& profile, Scoring scoring,
                         const EngineOptions& options = {});

}  // namespace vitgen
