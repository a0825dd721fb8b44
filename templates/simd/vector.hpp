// The SIMD operations that every kernel shares, for vectors of any element type. It is included
// after table.hpp, under the target pragma of one instruction set.
//   VITGEN_VECTOR_BYTES  64 (AVX-512), 32 (AVX2 with FMA) or 16 (SSE2, NEON)

using Chars [[gnu::vector_size(VITGEN_VECTOR_BYTES)]] = char;
using Words [[gnu::vector_size(VITGEN_VECTOR_BYTES)]] = int;
using Quads [[gnu::vector_size(VITGEN_VECTOR_BYTES)]] = long long;

template <class Vector>
constexpr int kLaneCountOf = sizeof(Vector) / sizeof(Vector{}[0]);

template <class Vector, class Element>
constexpr bool kHasElementType = __is_same(decltype(+Vector{}[0]), Element);

template <class Vector>
[[gnu::always_inline]] inline Vector load_unaligned(const void* address) {
  Vector result;
  __builtin_memcpy(&result, address, sizeof result);
  return result;
}

/// Prevents GCC from reloading `a` from memory at each use, which would saturate the load ports.
template <class Vector>
[[gnu::always_inline]] inline Vector keep_in_register(Vector a) {
#if defined(__x86_64__) && !defined(__clang__)
  asm("" : "+v"(a));
#endif
  return a;
}

// GCC compiles a conditional expression on floating-point vectors, or with a constant operand, to a
// comparison and a blend, so `min` and `max` name the instruction.
#if defined(__clang__) || !defined(__x86_64__)
#define VITGEN_RETURN_IF_FLOATING(operation)
#else
#if VITGEN_VECTOR_BYTES == 64
#define VITGEN_FLOATING_BUILTIN(name) __builtin_ia32_##name##512_mask(a, b, a, -1, 4)
#elif VITGEN_VECTOR_BYTES == 32
#define VITGEN_FLOATING_BUILTIN(name) __builtin_ia32_##name##256(a, b)
#else
#define VITGEN_FLOATING_BUILTIN(name) __builtin_ia32_##name(a, b)
#endif
#define VITGEN_RETURN_IF_FLOATING(operation)                                                    \
  if constexpr (kHasElementType<Vector, double>) return VITGEN_FLOATING_BUILTIN(operation##pd); \
  if constexpr (kHasElementType<Vector, float>) return VITGEN_FLOATING_BUILTIN(operation##ps)
#endif

template <class Vector>
[[gnu::always_inline]] inline Vector max(Vector a, Vector b) {
  VITGEN_RETURN_IF_FLOATING(max);
  return a > b ? a : b;
}

template <class Vector>
[[gnu::always_inline]] inline Vector min(Vector a, Vector b) {
  VITGEN_RETURN_IF_FLOATING(min);
#if !defined(__clang__) && VITGEN_VECTOR_BYTES == 64
  if constexpr (kHasElementType<Vector, unsigned>)
    return Vector(__builtin_ia32_pminud512_mask(Words(a), Words(b), Words(a), 0xffff));
#elif !defined(__clang__) && VITGEN_VECTOR_BYTES == 32
  if constexpr (kHasElementType<Vector, unsigned>)
    return Vector(__builtin_ia32_pminud256(Words(a), Words(b)));
#endif
  return a < b ? a : b;
}

#undef VITGEN_RETURN_IF_FLOATING
#undef VITGEN_FLOATING_BUILTIN

/// Returns `a * b + c` for floating-point lanes, fused on every instruction set but SSE2.
template <class Vector>
[[gnu::always_inline]] inline Vector multiply_add(Vector a, Vector b, Vector c) {
#if defined(__x86_64__) && VITGEN_VECTOR_BYTES == 16
  return a * b + c;
#elif __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(a, b, c);
#else
  if constexpr (kHasElementType<Vector, double>) {
#if VITGEN_VECTOR_BYTES == 64
    return __builtin_ia32_vfmaddpd512_mask(a, b, c, -1, 4);
#elif VITGEN_VECTOR_BYTES == 32
    return __builtin_ia32_vfmaddpd256(a, b, c);
#else
    asm("fmla %0.2d, %1.2d, %2.2d" : "+w"(c) : "w"(a), "w"(b));
    return c;
#endif
  } else {
#if VITGEN_VECTOR_BYTES == 64
    return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4);
#elif VITGEN_VECTOR_BYTES == 32
    return __builtin_ia32_vfmaddps256(a, b, c);
#else
    asm("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
    return c;
#endif
  }
#endif
}

/// Returns `a + b` for signed 8-bit or 16-bit lanes, clamped to their range.
template <class Vector>
[[gnu::always_inline]] inline Vector add_saturating(Vector a, Vector b) {
#if __has_builtin(__builtin_elementwise_add_sat)
  return __builtin_elementwise_add_sat(a, b);
#else
  if constexpr (sizeof(a[0]) == 1) {
#if !defined(__x86_64__)
    asm("sqadd %0.16b, %0.16b, %1.16b" : "+w"(a) : "w"(b));
    return a;
#elif VITGEN_VECTOR_BYTES == 64 && defined(__clang__)
    return Vector(__builtin_ia32_paddsb512(Chars(a), Chars(b)));
#elif VITGEN_VECTOR_BYTES == 64
    return Vector(__builtin_ia32_paddsb512_mask(Chars(a), Chars(b), Chars(a), ~0ULL));
#elif VITGEN_VECTOR_BYTES == 32
    return Vector(__builtin_ia32_paddsb256(Chars(a), Chars(b)));
#else
    return Vector(__builtin_ia32_paddsb128(Chars(a), Chars(b)));
#endif
  } else {
#if !defined(__x86_64__)
    asm("sqadd %0.8h, %0.8h, %1.8h" : "+w"(a) : "w"(b));
    return a;
#elif VITGEN_VECTOR_BYTES == 64 && defined(__clang__)
    return __builtin_ia32_paddsw512(a, b);
#elif VITGEN_VECTOR_BYTES == 64
    return __builtin_ia32_paddsw512_mask(a, b, a, ~0U);
#elif VITGEN_VECTOR_BYTES == 32
    return __builtin_ia32_paddsw256(a, b);
#else
    return __builtin_ia32_paddsw128(a, b);
#endif
  }
#endif
}

template <class Vector>
[[gnu::always_inline]] inline bool has_greater_lane(Vector a, Vector b) {
#if VITGEN_VECTOR_BYTES == 64
  return __builtin_ia32_cvtb2mask512(Chars(a > b)) != 0;
#elif VITGEN_VECTOR_BYTES == 32
  return __builtin_ia32_pmovmskb256(Chars(a > b)) != 0;
#elif defined(__x86_64__)
  return __builtin_ia32_pmovmskb128(Chars(a > b)) != 0;
#else
  const auto is_greater = Quads(a > b);
  return (is_greater[0] | is_greater[1]) != 0;
#endif
}

/// Lane i of the result is lane i + kFirstLane of the concatenation of `low` and `high`.
template <int kFirstLane, int... kLane, class Vector>
[[gnu::always_inline]] inline Vector extract_lanes(Vector low, Vector high) {
  if constexpr (sizeof...(kLane) == kLaneCountOf<Vector>) {
    return __builtin_shufflevector(low, high, (kFirstLane + kLane)...);
  } else {
    return extract_lanes<kFirstLane, kLane..., sizeof...(kLane)>(low, high);
  }
}

/// Lane i of the result is lane i ^ kDistance of `a`.
template <int kDistance, int... kLane, class Vector>
[[gnu::always_inline]] inline Vector exchange_lanes(Vector a) {
  if constexpr (sizeof...(kLane) == kLaneCountOf<Vector>) {
    return __builtin_shufflevector(a, a, (kDistance ^ kLane)...);
  } else {
    return exchange_lanes<kDistance, kLane..., sizeof...(kLane)>(a);
  }
}

enum class Reduction { minimum, maximum, sum };

/// Combines all the lanes of `a`, and returns the result in every lane.
template <Reduction kReduction, class Vector, int kDistance = kLaneCountOf<Vector> / 2>
[[gnu::always_inline]] inline Vector reduce_lanes(Vector a) {
  if constexpr (kDistance == 0) {
    return a;
  } else {
    const Vector b = exchange_lanes<kDistance>(a);
    return reduce_lanes<kReduction, Vector, kDistance / 2>(
        kReduction == Reduction::minimum   ? min(a, b)
        : kReduction == Reduction::maximum ? max(a, b)
                                           : a + b);
  }
}
