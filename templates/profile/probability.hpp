// The vector type of the float32 kernels, and the operations that they share.

using Floats [[gnu::vector_size(VITGEN_VECTOR_BYTES)]] = float;
constexpr int kLaneCount = kLaneCountOf<Floats>;

/// NodeWeights of vectors, as a view of one stripe of ProbabilityPlan::node_weights.
struct [[gnu::may_alias]] StripeWeights {
  Floats entry;
  Floats leave_match;
  Floats open_insertion;
  Floats extend_insertion;
  Floats open_deletion;
  Floats extend_deletion;
  Floats leave_deletion;
  Floats lane_deletion;
};
static_assert(sizeof(StripeWeights) == sizeof(NodeWeights<float>) * kLaneCount);

[[gnu::always_inline]] inline Floats broadcast_float(float value) { return value - Floats{}; }

[[gnu::always_inline]] inline const Floats* view_vectors(const float* table) {
  return reinterpret_cast<const Floats*>(table);
}

/// Moves each lane kShift lanes up, or down if kShift is negative, and shifts in lanes of `fill`.
template <int kShift>
[[gnu::always_inline]] inline Floats shift_lanes(Floats a, Floats fill = Floats{}) {
  if constexpr (kShift > 0) {
    return extract_lanes<kLaneCount - kShift>(fill, a);
  } else {
    return extract_lanes<-kShift>(a, fill);
  }
}

/// A sum-product prefix scan across the lanes: upwards if kShift is 1, downwards if it is -1.
template <int kShift>
[[gnu::always_inline]] inline Floats compute_prefix_sum(Floats a, const Floats* lane_products) {
  if constexpr (kShift == kLaneCount || kShift == -kLaneCount) {
    return a;
  } else {
    return compute_prefix_sum<2 * kShift>(multiply_add(shift_lanes<kShift>(a), *lane_products, a),
                                          lane_products + 1);
  }
}

/// Divides a running row and its special states by kRescaleFactor.
inline void rescale_row(Floats* row, Count stripe_count, SpecialStates& states) {
  for (Count i = 0; i < count_running_row_vectors(stripe_count); ++i) row[i] *= 1 / kRescaleFactor;
  states.n *= 1 / kRescaleFactor;
  states.j *= 1 / kRescaleFactor;
  states.c *= 1 / kRescaleFactor;
  states.begin *= 1 / kRescaleFactor;
  states.end *= 1 / kRescaleFactor;
  ++states.rescale_count;
}

/// False for infinity and NaN, which no number of rescalings would reduce.
[[gnu::always_inline]] inline bool needs_rescaling(double total) {
  return total > kRescaleFactor && total < __builtin_inf();
}
