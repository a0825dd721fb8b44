#pragma once

#include "runtime/cuda/kernel_arguments.hpp"

namespace vitgen::cuda {
#include "templates/cuda/plan.hpp"
}  // namespace vitgen::cuda
