// The kernels of probability_kernels.hpp for the instruction set of width VITGEN_VECTOR_BYTES.
// clang-format off
#include "templates/simd/vector.hpp"

namespace int8 {
#define VITGEN_SATURATES 1
#define VITGEN_SCORE_BITS 8
#include "templates/profile/scores.hpp"
#include "templates/profile/msv.hpp"
#undef VITGEN_SCORE_BITS
#undef VITGEN_SATURATES
}

#include "templates/profile/probability.hpp"
#include "templates/profile/composition.hpp"
#include "templates/profile/forward.hpp"
#include "templates/profile/backward.hpp"
#include "templates/profile/accuracy.hpp"

constexpr ProbabilityKernels kKernels{int8::run_profile_msv, run_profile_composition, run_profile_forward,
                                      run_profile_backward, run_profile_accuracy};
