#include "generator/engines/profile_engine.hpp"

#include <memory>
#include <mutex>
#include <vector>

#include "generator/backends/profile/kernel_request.hpp"
#include "generator/engines/cuda_engine.hpp"
#include "generator/specialize/compile.hpp"

namespace vitgen {
namespace {

/// Specialises and compiles each kernel as a search first needs it.
class CompiledKernels {
 public:
  CompiledKernels(const Profile& profile, std::shared_ptr<CompileTimings> timings)
      : timings_(std::move(timings)) {
    fingerprint_.add_value(profile.molecule)
        .add_value(profile.transitions)
        .add_value(profile.match);
  }

  KernelFunction compile_kernel(const profile::KernelKey& key, const void* plan) {
    const CompiledKernel kernel = compile_template(create_profile_request(key, plan),
                                                   Fingerprint(fingerprint_).add_value(key.gapped));
    if (timings_) {
      timings_->specialization_seconds += kernel.specialize_seconds;
      timings_->compilation_seconds += kernel.compile_seconds;
    }
    const std::lock_guard lock(mutex_);
    owners_.push_back(kernel.mapping);
    return kernel.function;
  }

 private:
  Fingerprint fingerprint_;
  std::shared_ptr<CompileTimings> timings_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const void>> owners_;
};

}  // namespace

profile::Backend create_profile_backend(const Profile& profile, const EngineOptions& options) {
  switch (options.engine) {
    // Profile kernels remain loops over the nodes, so the speed-up rarely covers the compile time.
    case Engine::automatic:
    case Engine::generic:
    case Engine::reference:
      return {};
    case Engine::generated:
      return {
          .find_kernel = [kernels = std::make_shared<CompiledKernels>(profile, options.timings)](
                             const profile::KernelKey& key, const void* plan) {
            return kernels->compile_kernel(key, plan);
          }};
    case Engine::cuda:
      return cuda::make_profile_engine(options);
    default:
      throw Error(
          "this engine does not support profiles; use auto, generic, generated, cuda or reference");
  }
}

Searcher create_searcher(const Profile& profile, Scoring scoring, const EngineOptions& options) {
  const bool use_float64 = options.use_float64 || options.engine == Engine::reference;
  return Searcher(profile, {scoring, use_float64, options.runtime},
                  create_profile_backend(profile, options));
}

}  // namespace vitgen
