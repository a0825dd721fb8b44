// The types of the emission kernel that depend on the instruction set.

using Reals [[gnu::vector_size(VITGEN_VECTOR_BYTES)]] = double;

[[gnu::always_inline]] inline Reals broadcast_real(double value) { return value - Reals{}; }

/// Converts the sums that include an impossible term to infinity.
[[gnu::always_inline]] inline Reals saturate_linear_costs(Reals costs) {
  return costs > kMaxLinearCost ? broadcast_real(__builtin_inf()) : costs;
}

/// Converts NaN, which results from an overflow of either sign, to infinity.
[[gnu::always_inline]] inline Reals saturate_triangular_costs(Reals costs) {
  return min(costs, broadcast_real(__builtin_inf()));
}

/// The arguments of one kernel call. Each lane holds a different observation.
struct EmissionJob {
  const Reals* inputs;  // `input_count` vectors per step
  Reals* costs;         // output, `component_count` vectors per step
  Reals* scratch;       // kEmissionTileSize * `input_count` vectors
  Count step_count;     // at least kEmissionTileSize
};
