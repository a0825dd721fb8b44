// Validates a caller's Sequence and converts it to the observation format that runners read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "runtime/core/decoder_impl.hpp"

namespace vitgen {

/// The sequence index and step offset of a block of input, for error messages.
struct InputLocation {
  std::optional<std::size_t> sequence_index{};
  std::uint64_t first_step = 0;
};

/// Whether `score_column` differs from the identity. Only then may the input have unused columns.
inline bool has_custom_score_columns(std::span<const std::uint32_t> score_column) {
  for (State state = 0; state < score_column.size(); ++state) {
    if (score_column[state] != state) return true;
  }
  return false;
}

/// Returns the buffer size in bytes that `convert_observations` needs; 0 if no copy is needed.
std::size_t get_conversion_buffer_size(const Graph& graph, const Sequence& sequence);

/// Returns the observations of `sequence`, either in place or in `conversion_buffer`. Throws an
/// Error that reports the step index if `sequence` is invalid.
const std::byte* convert_observations(const Decoder::Impl& decoder, const Sequence& sequence,
                                      std::byte* conversion_buffer, const InputLocation& location);

}  // namespace vitgen
