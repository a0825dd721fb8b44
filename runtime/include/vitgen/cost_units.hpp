// Conversions between costs in bits and a kernel's cost type. See Precision for both formats.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "vitgen/contract.hpp"

namespace vitgen {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The cost of probability 0 in a kernel whose Cost is std::uint32_t or double.
template <class Cost>
inline constexpr Cost kImpossibleCost =
    std::is_integral_v<Cost> ? static_cast<Cost>(kFixed32SaturationCost)
                             : std::numeric_limits<Cost>::infinity();

/// Returns the precision to try first for a model whose Graph::scale is `scale`.
constexpr Precision get_initial_precision(double scale) {
  return scale != 0 ? Precision::fixed32 : Precision::float64;
}

/// Converts a model weight to Cost. In fixed32 this is the nearest even unit count, or
/// kFixed32SaturationCost.
template <class Cost>
constexpr Cost to_weight(double bits, double scale) {
  if constexpr (std::is_integral_v<Cost>) {
    const double half_units = bits * (scale / 2) + 0.5;
    return half_units < (kFixed32SaturationCost >> 1U) ? 2 * static_cast<Cost>(half_units)
                                                       : kFixed32SaturationCost;
  } else {
    return bits;
  }
}

/// Calls `visit(positions[state], cost)` for each state that can emit `code` and whose position is
/// not kNoState.
template <class Cost, class Visitor>
void for_each_emission(const Graph& graph, std::span<const std::uint32_t> positions, Symbol code,
                       Visitor visit) {
  const double bias = std::is_integral_v<Cost> ? graph.emission_bias : 0;
  for (auto i = graph.emission_offsets[code]; i < graph.emission_offsets[code + 1]; ++i) {
    const std::uint32_t position = positions[graph.emission_state[i]];
    if (position != kNoState)
      visit(position, to_weight<Cost>(graph.emission_cost[i] + bias, graph.scale));
  }
}

/// Converts an element of a Task's row to Cost. Unlike a weight, it may be saturated and so odd.
template <class Cost>
constexpr Cost to_units(double bits, double scale) {
  if constexpr (std::is_integral_v<Cost>) {
    const double units = bits * scale + 0.5;
    return units < kFixed32SaturationCost ? static_cast<Cost>(units) : kFixed32SaturationCost;
  } else {
    return bits;
  }
}

/// Whether a fixed32 result is only a lower bound: its unit count is odd or infinite.
constexpr bool is_saturated(double bits, double scale) {
  return bits == kInfinity || (static_cast<std::int64_t>(bits * scale) & 1) != 0;
}

}  // namespace vitgen
