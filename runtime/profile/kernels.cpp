#include "runtime/profile/kernels.hpp"

#include <array>
#include <cstddef>

#include "runtime/cpu/simd/target.hpp"
#include "runtime/profile/plans.hpp"

namespace vitgen::profile {
namespace {

/// The kernels of one instruction set. The arrays are indexed by Stage.
struct KernelSet {
  KernelFunction diagonals = nullptr;
  std::array<KernelFunction, 5> stripes{};
  std::array<KernelFunction, 4> groups{};
};

template <class Plan, class Job>
void call_kernel(void (*kernel)(const Plan&, const Job&), const void* plan, const void* job) {
  kernel(*static_cast<const Plan*>(plan), *static_cast<const Job*>(job));
}

template <auto kKernel>
void run_kernel(const void* plan, const void* job) {
  call_kernel(kKernel, plan, job);
}

#define VITGEN_PROFILE_VARIANT "runtime/profile/kernel_variants.inc"
#include "runtime/profile/instruction_sets.inc"

}  // namespace

KernelFunction get_generic_kernel(const KernelKey& key) {
  const KernelSet& kernels = get_kernel_set(key.isa);
  if (key.layout == VectorLayout::diagonals) return kernels.diagonals;
  const auto stage_index = static_cast<std::size_t>(key.stage);
  return key.layout == VectorLayout::stripes ? kernels.stripes.at(stage_index)
                                             : kernels.groups.at(stage_index);
}

}  // namespace vitgen::profile
