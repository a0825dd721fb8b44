// The kernel shapes that the emulator tests, the compile test and the GPU bundle cover.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "generator/backends/cuda/kernel_planner.hpp"
#include "tests/cuda/bundle/cases.hpp"
#include "tests/emissions/random_distribution.hpp"
#include "tests/support/random_input.hpp"
#include "tests/support/random_model.hpp"

namespace vitgen::test {

/// Low `limits` force a small model to use a kernel shape that otherwise needs a very large one.
struct KernelShape {
  std::string name;
  ModelParameters model_parameters;
  cuda::KernelLimits limits;
  /// If set, it replaces the model's emissions.
  std::optional<DistributionParameters> distribution{};
  double density_floor = 0;

  [[nodiscard]] Model create_model() const;
};

/// Together, these shapes cover every branch of the CUDA templates.
std::vector<KernelShape> get_kernel_shapes();

/// Returns `count` sequence lengths around the boundaries of a word of codes and of a
/// renormalization interval.
std::vector<std::size_t> make_assorted_lengths(std::size_t count);

void add_model_case(Archive& archive, const std::string& name, CasePurpose purpose,
                    const Model& model, const std::vector<TestSequence>& inputs,
                    const cuda::KernelLimits& limits = {}, bool includes_sum_product = false);

void add_shape_case(Archive& archive, const KernelShape& shape);

}  // namespace vitgen::test
