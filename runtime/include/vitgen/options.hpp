#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "vitgen/isa.hpp"

namespace vitgen {

/// Resource limits and instruction set selection for a Decoder.
struct Options {
  /// The maximum thread count; 0 means all available to the process. Small jobs start no threads.
  /// Results do not depend on this value.
  int threads = 0;
  /// Defaults to the fastest that both the CPU and the model's kernels support.
  std::optional<Isa> isa{};
  /// The working memory budget in bytes, excluding the model and the caller's input and output.
  std::size_t memory = std::size_t{512} << 20;
  /// Called on the calling thread between the work items of a long job. It may throw to cancel.
  std::function<void()> cancellation_callback{};

  [[nodiscard]] Isa get_effective_isa() const { return isa.value_or(get_supported_isas().front()); }
};

}  // namespace vitgen
