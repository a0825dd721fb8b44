// Vectorised passes over a caller's observations, for validation and conversion.
#pragma once

#include <cstddef>
#include <cstdint>

namespace vitgen {

/// Converts `symbol_count` contiguous integers of `symbol_bytes` each to codes of `step_bytes`
/// each. If `out` is null, only reads them. Returns the maximum, interpreted as unsigned.
std::uint64_t copy_symbols(const void* symbols, std::size_t symbol_bytes, std::size_t symbol_count,
                           void* out, std::size_t step_bytes);

/// Whether all `score_count` scores are at most `limit`. False if any is NaN.
bool are_scores_within_limit(const double* scores, std::size_t score_count, double limit);

}  // namespace vitgen
