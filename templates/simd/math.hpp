// Elementary functions of float64 vectors, for kernels that can call no library. It is included
// after vector.hpp. The relative error of each function is below 1e-15.

/// Evaluates the polynomial whose coefficients are listed from the highest degree.
template <class Vector, int kCount>
[[gnu::always_inline]] inline Vector evaluate_polynomial(const double (&coefficients)[kCount],
                                                         Vector x) {
  Vector sum = coefficients[0] - Vector{};
#pragma GCC unroll 16
  for (int i = 1; i < kCount; ++i) sum = multiply_add(sum, x, coefficients[i] - Vector{});
  return sum;
}

/// Returns 2^x. Requires -1022 <= x <= 1023.
template <class Vector>
[[gnu::always_inline]] inline Vector compute_exp2(Vector x) {
  // (ln 2)^k / k!, for k from 12 to 0.
  constexpr double kTaylorCoefficients[] = {2.5678435993488206e-11,
                                            4.4455382718708116e-10,
                                            7.054911620801123e-09,
                                            1.01780860092397e-07,
                                            1.321548679014431e-06,
                                            1.5252733804059841e-05,
                                            0.0001540353039338161,
                                            0.0013333558146428443,
                                            0.009618129107628477,
                                            0.05550410866482158,
                                            0.24022650695910072,
                                            0.6931471805599453,
                                            1.0};
  // The sum has the biased exponent of the nearest integer to x in its low bits.
  constexpr double kRoundingOffset = 0x1.8p52 + 1023;
  using Bits [[gnu::vector_size(VITGEN_VECTOR_BYTES)]] = unsigned long long;
  const Vector rounded = x + kRoundingOffset;
  return evaluate_polynomial(kTaylorCoefficients, x - (rounded - kRoundingOffset)) *
         Vector(Bits(rounded) << 52);
}

/// Returns log2 x. Requires a positive, finite and normal x.
template <class Vector>
[[gnu::always_inline]] inline Vector compute_log2(Vector x) {
  // With x = 2^e m, sqrt(1/2) <= m < sqrt(2) and s = (m - 1) / (m + 1),
  //   log2 x = e + sum_k s^(2k + 1) 2 / ((2k + 1) ln 2), for k from 9 to 0.
  constexpr double kSeriesCoefficients[] = {
      0.15186263588304877, 0.16972882833987804, 0.19235933878519512, 0.22195308321368667,
      0.2623081892525388,  0.3205988979753252,  0.4121985831111324,  0.5770780163555853,
      0.9617966939259756,  2.8853900817779268};
  constexpr unsigned long long kOneBits = 0x3ff0000000000000;
  constexpr unsigned long long kSqrtHalfBits = 0x3fe6a09e667f3bcd;
  constexpr unsigned long long kTwoTo52Bits = 0x4330000000000000;
  using Bits [[gnu::vector_size(VITGEN_VECTOR_BYTES)]] = unsigned long long;
  const Bits biased_exponent = (Bits(x) + (kOneBits - kSqrtHalfBits)) >> 52;
  const auto mantissa = Vector(Bits(x) + kOneBits - (biased_exponent << 52));
  const Vector exponent = Vector(biased_exponent | kTwoTo52Bits) - (0x1p52 + 1023);
  const Vector s = (mantissa - 1) / (mantissa + 1);
  return multiply_add(s, evaluate_polynomial(kSeriesCoefficients, s * s), exponent);
}
