// Declares the templates' plan structures in vitgen::kernel, for the planner and generic kernels.
#pragma once

namespace vitgen::kernel {
// clang-format off
#include "templates/common/table.hpp"
#include "templates/cpu/plans.hpp"
// clang-format on
}  // namespace vitgen::kernel
