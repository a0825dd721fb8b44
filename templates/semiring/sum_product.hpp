// The sum-product semiring of the forward and backward recurrences. A weight is a scaled float64
// probability. min_plus.hpp documents the names.
//
// Each fused operation is explicit, and no other product is an operand of an addition, so the
// compiler's contraction setting cannot change a result.

constexpr bool kIsSumProduct = true;
constexpr Cost kImpossibleWeight = 0;

[[gnu::always_inline]] inline Weights get_zero() { return Weights{}; }

[[gnu::always_inline]] inline Weights add_weights(Weights sum, Weights a) { return sum + a; }

[[gnu::always_inline]] inline Weights multiply_weights(Weights a, Weights b) { return a * b; }

[[gnu::always_inline]] inline Weights multiply_by_scalar(Weights a, const Cost& b) { return a * b; }

[[gnu::always_inline]] inline Weights add_product(Weights sum, Weights a, Weights b) {
  return multiply_add(a, b, sum);
}

[[gnu::always_inline]] inline Weights add_dense_product(Weights sum, Weights a, Weights b) {
  return multiply_add(a, b, sum);
}

[[gnu::always_inline]] inline Weights add_scalar_product(Weights sum, Weights a, const Cost& b) {
  return multiply_add(a, broadcast_cost(b), sum);
}

[[gnu::always_inline]] inline Weights sum_lanes(Weights a) {
  return reduce_lanes<Reduction::sum>(a);
}
