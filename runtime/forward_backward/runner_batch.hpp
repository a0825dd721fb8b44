#pragma once

#include <span>

#include "runtime/core/decoder_impl.hpp"

namespace vitgen {

/// Implements Decoder::run_forward_backward without paths, for an engine whose Runner supports
/// sum-product. A sequence that is too long for one task runs on the CPU.
void run_batch_on_runner(const Decoder::Impl& decoder, std::span<const Sequence> batch,
                         const PosteriorOutputs& outputs);

}  // namespace vitgen
