#pragma once

#include <vector>

#include "generator/emit/generated_files.hpp"
#include "generator/emit/options.hpp"
#include "generator/model/model.hpp"

namespace vitgen {

/// Generates the header and source file of a CPU decoder. The output is deterministic.
std::vector<GeneratedFile> generate_cpp(const Model& model, const GenerateOptions& options);

}  // namespace vitgen
