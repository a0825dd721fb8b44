#pragma once

#include "generator/backends/cuda/kernel_planner.hpp"

namespace vitgen::cuda {

/// Sets plan.throughput_cycles and plan.latency_cycles from the other members. It always models an
/// H100 multiprocessor, so that the plan, and therefore every result, is the same on any GPU.
void estimate_cycles(KernelPlan& plan);

}  // namespace vitgen::cuda
