#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "runtime/forward_backward/extended_float.hpp"
#include "runtime/forward_backward/underflow.hpp"

namespace vitgen {

/// A row in the form that a Chunk reads: `values` * 2^-cost, with each nonzero value raised to at
/// least kUnderflowFloor.
struct ScaledRow {
  explicit ScaledRow(const ExtendedRow& row) : values(row.size()) {
    ExtendedFloat sum;
    for (const ExtendedFloat& weight : row) sum += weight;
    cost = sum.get_cost();
    for (std::size_t state = 0; state < row.size(); ++state) {
      if (!row[state].is_zero())
        values[state] = std::max((row[state] / sum).to_double(), kUnderflowFloor);
    }
  }

  std::vector<double> values;
  double cost = 0;
};

/// Whether two rows are equal element by element, to a relative tolerance. The recurrences have no
/// negative weight, so they cannot amplify such a difference.
inline bool are_rows_equal(const double* a, const double* b, std::size_t state_count) {
  constexpr double kTolerance = 0x1p-43;
  return std::equal(a, a + state_count, b,
                    [](double x, double y) { return std::abs(x - y) / kTolerance <= x; });
}

}  // namespace vitgen
