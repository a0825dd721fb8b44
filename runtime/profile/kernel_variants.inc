// The profile kernels of one instruction set, whose width is VITGEN_VECTOR_BYTES.
// clang-format off
#include "templates/simd/vector.hpp"

#define VITGEN_SATURATES 1
namespace ssv_filter {
#define VITGEN_SCORE_BITS 8
#include "templates/profile/scores.hpp"
#include "templates/profile/diagonals.hpp"
#undef VITGEN_SCORE_BITS
}

namespace viterbi_saturating {
#define VITGEN_SCORE_BITS 16
#include "templates/profile/scores.hpp"
#include "templates/profile/stripes.hpp"
#undef VITGEN_SCORE_BITS
}
#undef VITGEN_SATURATES

#define VITGEN_SATURATES 0
namespace viterbi_filter {
#define VITGEN_SCORE_BITS 16
#include "templates/profile/scores.hpp"
#include "templates/profile/stripes.hpp"
#if VITGEN_VECTOR_BYTES == 64
#include "templates/profile/lanes.hpp"
#endif
#undef VITGEN_SCORE_BITS
}

namespace viterbi_int32 {
#define VITGEN_SCORE_BITS 32
#include "templates/profile/scores.hpp"
#include "templates/profile/stripes.hpp"
#if VITGEN_VECTOR_BYTES == 64
#include "templates/profile/lanes.hpp"
#endif
#undef VITGEN_SCORE_BITS
}

namespace viterbi_float64 {
#define VITGEN_SCORE_BITS 64
#include "templates/profile/scores.hpp"
#include "templates/profile/stripes.hpp"
#undef VITGEN_SCORE_BITS
}
#undef VITGEN_SATURATES

constexpr KernelSet kKernels{
    .diagonals = run_kernel<ssv_filter::run_profile_diagonals>,
    .stripes = {nullptr, run_kernel<viterbi_filter::run_profile_stripes>, run_kernel<viterbi_int32::run_profile_stripes>,
                run_kernel<viterbi_float64::run_profile_stripes>, run_kernel<viterbi_saturating::run_profile_stripes>},
#if VITGEN_VECTOR_BYTES == 64
    .groups = {nullptr, run_kernel<viterbi_filter::run_profile_lanes>, run_kernel<viterbi_int32::run_profile_lanes>, nullptr},
#else
    .groups = {nullptr, run_kernel<viterbi_filter::run_profile_pairs>, run_kernel<viterbi_int32::run_profile_pairs>, nullptr},
#endif
};
