// In-process compilation of templates to machine code, backed by the compile cache. Both functions
// are thread-safe. The process must not exit while `compile_template` runs.
#pragma once

#include <memory>

#include "generator/cache/fingerprint.hpp"
#include "generator/specialize/request.hpp"
#include "vitgen/contract.hpp"

namespace vitgen {

struct CompiledKernel {
  /// Takes a plan whose fingerprint is the one it was compiled for, and the template's job.
  KernelFunction function = nullptr;
  /// Keeps the pages of `function` mapped.
  std::shared_ptr<const void> mapping{};
  /// Both are 0 on a cache hit.
  double specialize_seconds = 0;
  double compile_seconds = 0;
};

/// Returns whether `compile_template` is likely to hit the cache. It costs one lstat call.
bool is_kernel_cached(const SpecializationRequest& request, const Fingerprint& plan_fingerprint);

/// Specialises and compiles `request`, whose entry function takes two references: the plan and the
/// job. `plan_fingerprint` must cover every input that determines the plan's contents; the rest of
/// the request and vitgen's build hash are added to the cache key here. Clang is loaded only on a
/// cache miss, and Error is thrown if it is not installed.
CompiledKernel compile_template(const SpecializationRequest& request,
                                const Fingerprint& plan_fingerprint);

}  // namespace vitgen
