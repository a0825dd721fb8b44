#pragma once

#include <cstddef>
#include <memory>

#include "runtime/profile/aligner.hpp"
#include "vitgen/options.hpp"

namespace vitgen::profile {

/// The layout in which subsequences are aligned together, and its estimated cost.
struct GroupingStrategy {
  GroupingStrategy(Isa isa, std::size_t score_bytes, std::size_t node_count, bool gapped);

  /// `stripes` if subsequences are aligned one at a time.
  VectorLayout layout = VectorLayout::stripes;
  std::size_t group_size = 1;
  /// Estimated cycles per residue: for one subsequence in `stripes`, and for a whole group.
  double single_cycles = 0;
  double group_cycles = 0;
};

/// `weights`, `backend` and `options` must outlive the result.
std::unique_ptr<Aligner> create_cpu_aligner(Stage stage, const FixedPointWeights& weights,
                                            const Backend& backend, const Options& options);

}  // namespace vitgen::profile
