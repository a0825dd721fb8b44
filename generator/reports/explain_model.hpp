#pragma once

#include <string>

#include "generator/engines/engine.hpp"
#include "generator/model/model.hpp"

namespace vitgen {

/// Returns a human-readable report of the model's size, its arithmetic, and the plans that a CPU
/// engine evaluates and selects. Throws Error if `options.level` exceeds the table size limit.
std::string explain_model(const Model& model, const EngineOptions& options);

/// Returns the states and transition probabilities in Graphviz DOT format. A large model is
/// truncated to its first states.
std::string format_model_as_dot(const Model& model);

}  // namespace vitgen
