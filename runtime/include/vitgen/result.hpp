#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "vitgen/contract.hpp"

namespace vitgen {

struct Result {
  /// The natural log of the best path's probability, end weights included: 0 for an empty sequence
  /// and -inf for an impossible one.
  double log_prob = 0;
  /// kNoState for an empty or impossible sequence.
  State last_state = kNoState;
  /// For an impossible sequence, the 0-based index of the first step at which every state has
  /// probability 0, or the sequence length if only the end weights make it impossible.
  std::optional<std::uint64_t> died_at{};
};

struct Decoding : Result {
  /// One state per step; empty for an impossible sequence.
  std::vector<State> path{};
};

}  // namespace vitgen
