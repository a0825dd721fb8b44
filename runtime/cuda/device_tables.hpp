#pragma once

#include <vector>

#include "runtime/cuda/device.hpp"
#include "runtime/cuda/row_layout.hpp"

namespace vitgen::cuda {

/// A model's tables for one kernel, on the calling thread's device.
template <class Cost>
struct DeviceTables {
  explicit DeviceTables(const RowLayout& row_layout);

  DeviceMemory memory;
  ModelTables<Cost> tables{};
  /// For each state, RowLayout::get_row_index of its position, or kNoIndex if it is unreachable.
  std::vector<Index> row_indices;
};

}  // namespace vitgen::cuda
