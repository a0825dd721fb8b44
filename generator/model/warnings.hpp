#pragma once

#include <string>
#include <vector>

#include "generator/model/model.hpp"

namespace vitgen {

/// Returns one-line warnings about a valid model: the states that have transitions and no
/// emissions, and the row whose sum is furthest from 1 if it deviates by more than 1e-3.
std::vector<std::string> collect_model_warnings(const Model& model);

}  // namespace vitgen
