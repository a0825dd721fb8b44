#pragma once

#include <vector>

#include "generator/backends/cuda/kernel_planner.hpp"
#include "generator/emit/generated_files.hpp"
#include "generator/emit/options.hpp"
#include "generator/model/model.hpp"
#include "vitgen/profile.hpp"

namespace vitgen::cuda {

/// Generates the header and the `.cu` file of a decoder or searcher. The output is deterministic.
std::vector<GeneratedFile> generate_files(const Model& model, const GenerateOptions& options,
                                          const KernelLimits& limits = {});
std::vector<GeneratedFile> generate_files(const Profile& profile, const GenerateOptions& options);

}  // namespace vitgen::cuda
