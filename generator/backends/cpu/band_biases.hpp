// In a wide band matrix, most rows are the same vector up to a normalization factor. Subtracting
// each source's minimum edge cost (its bias) makes their weights equal, so that one copy stays in
// the cache. This applies only to float64: fixed-point weights are rounded individually and differ.
#pragma once

#include <vector>

#include "generator/ir/transition_graph.hpp"

namespace vitgen {

/// Returns the bias to subtract from each node's outgoing edge costs, or an empty vector if `graph`
/// is not such a band matrix.
std::vector<double> compute_band_biases(const TransitionGraph& graph);

/// Returns `cost - bias`, rounded to a multiple of 2^-36 bits unless `bias` is 0. This removes the
/// rounding noise of normalization; the relative error is about 1e-11, as such costs are >= 1 bit.
double subtract_bias(double cost, double bias);

}  // namespace vitgen
