#pragma once

#include <string>

#include "generator/engines/engine.hpp"
#include "generator/model/model.hpp"

namespace vitgen {

/// Returns the transition graph after each pass of the selected lanes and rows plans.
std::string dump_passes(const Model& model, const EngineOptions& options);

}  // namespace vitgen
