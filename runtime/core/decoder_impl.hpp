#pragma once

#include <memory>
#include <mutex>

#include "vitgen/cost_units.hpp"
#include "vitgen/decoder.hpp"
#include "vitgen/runner.hpp"

namespace vitgen {

class ForwardBackward;

/// The immutable state that the copies of a Decoder and their streams share.
struct Decoder::Impl {
  std::shared_ptr<const void> owner;
  std::shared_ptr<const Runner> runner;
  const Graph& graph;
  Names names;
  Alphabet alphabet;
  Options options;
  /// Provides the sum-product kernels; may be null.
  std::shared_ptr<const KernelSource> kernels{};
  /// Created by the first sum-product call.
  mutable std::once_flag forward_backward_flag{};
  mutable std::shared_ptr<const ForwardBackward> forward_backward{};

  /// Returns the precision to try first.
  [[nodiscard]] Precision get_preferred_precision() const {
    return get_initial_precision(graph.scale);
  }
};

}  // namespace vitgen
