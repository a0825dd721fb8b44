#pragma once

#include <cstddef>
#include <functional>

#include "vitgen/decoder.hpp"

namespace vitgen {

/// Returns a view of `step_count` steps from `first_step`, valid until the next call. It is called
/// on the calling thread, in any order, for at most a quarter of Options::memory in observations.
using ObservationSource = std::function<Sequence(std::size_t first_step, std::size_t step_count)>;

/// Decoder::stream_posteriors for a sequence of `length` steps that is not in memory.
Result stream_posteriors(const Decoder& decoder, std::size_t length,
                         const ObservationSource& source, const PosteriorSink& sink);

}  // namespace vitgen
