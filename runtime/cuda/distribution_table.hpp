#pragma once

#include <vector>

#include "runtime/cuda/row_layout.hpp"

namespace vitgen::cuda {

/// Returns the parameter quads of templates/cuda/distributions.hpp. The kernel must read features.
std::vector<BasicQuad<double>> build_distribution_table(const RowLayout& row_layout);

}  // namespace vitgen::cuda
