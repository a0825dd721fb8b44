// The algorithms of Tyulyandin, Berezun and Grigorev (SEIM 2021) on SuiteSparse:GraphBLAS. With
// P(o) the diagonal matrix of symbol o's emission costs, a step in the min-plus semiring is
//   level 0 ("initial"):  v = P(o) x (T' x v)
//   level 1:              v = PT(o) x v, where PT(o) = P(o) x T' is precomputed
//   level n:              v = (PT(o_n) x ... x PT(o_1)) x v, with all K^n products precomputed
// The likelihood is the same recurrence in the log semiring.
#pragma once

#include <memory>
#include <optional>

#include "generator/model/model.hpp"
#include "vitgen/options.hpp"
#include "vitgen/runner.hpp"

namespace vitgen {

struct GraphblasOptions {
  /// Defaults to 1 if its matrices fit in Options::memory, and otherwise to 0. A model that reads
  /// per-step scores has no emission table to fold in, so it always runs at level 0.
  std::optional<int> level{};
  /// Uses float32, as the paper does. It violates the error bound on long input: benchmarks only.
  bool use_float32 = false;
};

/// Throws Error if GraphBLAS is unavailable or the level's matrices exceed `options.memory`.
std::shared_ptr<const Runner> make_graphblas_runner(const Model& model,
                                                    const GraphblasOptions& graphblas,
                                                    const Options& options);

/// Returns whether this build includes the GraphBLAS engine. The library is loaded on first use.
bool is_built_with_graphblas();

}  // namespace vitgen
