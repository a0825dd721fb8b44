// The structures that the host shares with the CUDA kernels. It does not depend on CUDA headers.
#pragma once

#include "runtime/support/rounding.hpp"

namespace vitgen::cuda {
// clang-format off
#include "templates/common/table.hpp"
#include "templates/cuda/job.hpp"
#include "templates/cuda/profile_job.hpp"
// clang-format on

}  // namespace vitgen::cuda
