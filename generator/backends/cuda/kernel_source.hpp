// Specialises the CUDA templates to source text. The text includes no headers, and nvcc, NVRTC and
// the tests' CUDA emulator all compile it unchanged. These functions load Clang.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "generator/backends/cuda/kernel_planner.hpp"
#include "generator/cache/fingerprint.hpp"
#include "vitgen/cuda.hpp"

namespace vitgen::cuda {

/// The name of the generated __global__ function.
inline constexpr const char* kKernelName = "vitgen_kernel";

/// A complete translation unit for NVRTC, which defines kKernelName with C linkage.
std::string generate_kernel_source(const KernelPlan& kernel_plan);
std::string generate_kernel_source(const ProfileShape& shape);

/// Hashes every member on which the generated source depends.
Fingerprint compute_fingerprint(const KernelPlan& kernel_plan);
Fingerprint compute_fingerprint(const ProfileShape& shape);

/// Device code to embed in a source file, and the qualified name of each of its kernels.
struct KernelSources {
  std::string source;
  std::vector<std::string> names;
};
KernelSources generate_kernel_sources(std::span<const KernelPlan> kernel_plans);
KernelSources generate_kernel_sources(std::span<const ProfileShape> shapes);

}  // namespace vitgen::cuda
