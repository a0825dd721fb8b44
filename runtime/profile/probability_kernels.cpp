#include "runtime/profile/probability_kernels.hpp"

#include "runtime/cpu/simd/target.hpp"

namespace vitgen::profile {
namespace {

#define VITGEN_PROFILE_VARIANT "runtime/profile/probability_variant.inc"
#include "runtime/profile/instruction_sets.inc"

}  // namespace

const ProbabilityKernels& get_probability_kernels(Isa isa) { return get_kernel_set(isa); }

}  // namespace vitgen::profile
