// The min-plus (tropical) semiring of the Viterbi recurrence. A weight is a cost, -log2 p:
//   a (+) b = min(a, b),  a (x) b = a + b,  zero = infinity.
// Every semiring prelude defines the same names, and is included after simd/prelude.hpp.

/// Whether the kernel reads its weights and direction from the job and also stores the sums.
constexpr bool kIsSumProduct = false;
/// The weight that a row stores for a state of probability 0.
constexpr Cost kImpossibleWeight = kSaturationCost;

/// Returns the initial value of a sum. In fixed point it must not be a factor of a product.
[[gnu::always_inline]] inline Weights get_zero() { return broadcast_cost(kAdditiveIdentity); }

[[gnu::always_inline]] inline Weights add_weights(Weights sum, Weights a) {
  return accumulate_min(sum, a);
}

[[gnu::always_inline]] inline Weights multiply_weights(Weights a, Weights b) { return a + b; }

[[gnu::always_inline]] inline Weights multiply_by_scalar(Weights a, const Cost& b) {
  return add_weight(a, b);
}

/// Returns sum (+) a (x) b, as do the next two functions.
[[gnu::always_inline]] inline Weights add_product(Weights sum, Weights a, Weights b) {
  return accumulate_min(sum, a + b);
}

/// For loops that are bound by throughput instead of latency.
[[gnu::always_inline]] inline Weights add_dense_product(Weights sum, Weights a, Weights b) {
  return accumulate_min(sum, add_via_fma(a, b));
}

[[gnu::always_inline]] inline Weights add_scalar_product(Weights sum, Weights a, const Cost& b) {
  return min(sum, add_weight(a, b));
}

/// Returns the sum over the lanes of `a`, in every lane.
[[gnu::always_inline]] inline Weights sum_lanes(Weights a) { return reduce_min(a); }
