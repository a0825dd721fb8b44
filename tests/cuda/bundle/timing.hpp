#pragma once

#include <span>

#include "runtime/cuda/device.hpp"
#include "tests/cuda/bundle/check.hpp"

namespace vitgen::test {

/// Measures the GPU's peak rate and the benchmark cases, and prints a table. `is_smoke_test`
/// reduces every job to a minimal size, which only verifies that the timing code runs.
void print_timings(const cuda::Device& device, std::span<const LoadedCase* const> cases,
                   bool is_smoke_test);

/// Returns fixed-point add-and-min pairs per second, with every operand in a register.
double measure_peak_add_min_rate(const cuda::Device& device, bool is_smoke_test);

}  // namespace vitgen::test
