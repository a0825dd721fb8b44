#pragma once

#include <memory>

#include "generator/model/model.hpp"
#include "vitgen/options.hpp"
#include "vitgen/runner.hpp"

namespace vitgen {

/// Creates a runner that computes the recurrence as a scalar float64 loop over the edges, without a
/// plan. It is slow but simple to verify:
///   row[t][j] = P(o_t)[j] + min over edges (i, j) of (row[t - 1][i] + T[i][j]).
std::shared_ptr<const Runner> make_reference_runner(const Model& model, const Options& options);

}  // namespace vitgen
