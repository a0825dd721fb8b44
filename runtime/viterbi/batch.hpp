#pragma once

#include <memory>
#include <span>

#include "runtime/core/decoder_impl.hpp"

namespace vitgen {

/// Implements Decoder::run. If there are enough sequences, each occupies one SIMD lane. A sequence
/// much longer than the others is split into chunks, and one longer than a window is streamed.
void run_batch(const std::shared_ptr<const Decoder::Impl>& decoder, std::span<const Sequence> batch,
               const Outputs& outputs);

}  // namespace vitgen
