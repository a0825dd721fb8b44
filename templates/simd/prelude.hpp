// The cost types of the state-space kernels, and their operations. It is included after vector.hpp,
// once per variant, in a separate namespace and under that variant's target pragma.
//   VITGEN_VECTOR_BYTES  64 (AVX-512), 32 (AVX2) or 16 (SSE2, NEON)
//   VITGEN_FLOAT64       1 for float64 costs, 0 for 32-bit fixed point

#if VITGEN_FLOAT64
using Cost = double;
using Code = unsigned long long;
constexpr Cost kSaturationCost = __builtin_inf();
constexpr Cost kAdditiveIdentity = kSaturationCost;
#else
using Cost = unsigned int;
using Code = unsigned int;
constexpr Cost kSaturationCost = (1U << 30) - 1;
constexpr Cost kAdditiveIdentity = ~0U;  // identity of min; adding to it would overflow
#endif

using Costs [[gnu::vector_size(VITGEN_VECTOR_BYTES)]] = Cost;
using Codes [[gnu::vector_size(VITGEN_VECTOR_BYTES)]] = Code;
/// A vector of elements of the kernel's semiring, whose scalar type is Cost.
using Weights = Costs;
constexpr Index kLaneCount = sizeof(Costs) / sizeof(Cost);

#define VITGEN_LANES (VITGEN_VECTOR_BYTES / (4 << VITGEN_FLOAT64))
#define VITGEN_HAS_PERMUTE (VITGEN_LANES >= 8)

using LanesPlan = BasicLanesPlan<Cost>;
using RowsPlan = BasicRowsPlan<Cost>;
using Term = BasicTerm<Cost>;
using Segment = BasicSegment<Cost>;

/// The arguments of one kernel call. `step_count` is at most the kernel's renormalization interval;
/// the runtime renormalizes the row after each call.
template <class StepCodes>
struct BasicJob {
  Costs* previous_row;              // input row; the kernel may overwrite its auxiliary states
  Costs* rows;                      // output; step t writes row `t & row_index_mask`
  Costs* scratch;                   // sized by the runtime's Kernel descriptor
  const StepCodes* codes;           // one element per step
  const Costs* external_emissions;  // one row per step, if the plan has no emission table
  Index step_count;
  Index row_index_mask;
  Index starts_sequence;  // 1 if the first step starts a sequence, else 0
  // Only sum-product kernels read the remaining members.
  int direction;        // 1 or -1; multiplies t in the indices of `rows` and `external_emissions`
  const Cost* weights;  // replaces the plan's T
  Costs* sums;          // output; the row of step t before its emissions, at `t * sum_stride`
  Count sum_stride;     // in vectors
};
using LanesJob = BasicJob<Codes>;
using RowsJob = BasicJob<Index>;

[[gnu::always_inline]] inline Costs broadcast_cost(Cost cost) { return cost - Costs{}; }

/// Loads the `vector_index`-th vector of `table`, which need not be aligned.
[[gnu::always_inline]] inline Costs load_vector(const Cost* table, Count vector_index) {
  return load_unaligned<Costs>(table + vector_index * kLaneCount);
}

[[gnu::always_inline]] inline const Cost* get_elements(const Costs* row) {
  return reinterpret_cast<const Cost*>(row);
}

/// Returns min(best, candidate) for an accumulator `best` that starts as kAdditiveIdentity. Omits
/// the first operation, min(identity, candidate), which compilers do not fold.
[[gnu::always_inline]] inline Costs accumulate_min(Costs best, Costs candidate) {
  const Cost first_lane = best[0];
  return __builtin_constant_p(first_lane) != 0 && first_lane == kAdditiveIdentity
             ? candidate
             : min(best, candidate);
}

/// Returns `a + b`, for throughput-bound loops. AMD cores execute float64 additions and minima on
/// the same two pipes and fused multiply-adds on two others, so AVX-512 float64 code computes
/// `a * 1 + b`, which is bit-identical.
[[gnu::always_inline]] inline Costs add_via_fma(Costs a, Costs b) {
#if VITGEN_FLOAT64 && VITGEN_VECTOR_BYTES == 64
  Costs one = broadcast_cost(1);
  __asm__("" : "+v"(one));
  return __builtin_ia32_vfmaddpd512_mask(a, one, b, 0xff, 4);
#else
  return a + b;
#endif
}

/// Returns `costs + weight`, with `weight` as a broadcast memory operand of the addition. GCC 12
/// would move an integer constant through a general register, and Clang would emit a separate
/// broadcast before a multiply-add. Either occupies a vector pipe.
[[gnu::always_inline]] inline Costs add_weight(Costs costs, const Cost& weight) {
#if !defined(__clang__) && defined(__OPTIMIZE__) && !VITGEN_FLOAT64 && VITGEN_VECTOR_BYTES > 16
  if (__builtin_constant_p(weight) != 0 && weight != 0) {
    Costs result;
    __asm__(
        ".pushsection .rodata.cst4, \"aM\", @progbits, 4; .balign 4; 1: .long %c2; .popsection;"
#if VITGEN_VECTOR_BYTES == 64
        "vpaddd 1b(%%rip)%{1to16%}, %1, %0"
        : "=v"(result)
#else
        "vpbroadcastd 1b(%%rip), %0; vpaddd %0, %1, %0"
        : "=&v"(result)
#endif
        : "v"(costs), "i"(weight));
    return result;
  }
#elif defined(__clang__) && VITGEN_FLOAT64 && VITGEN_VECTOR_BYTES == 64
  if (__builtin_constant_p(weight) == 0) {
    __asm__("vfmadd231pd %2%{1to8%}, %1, %0" : "+v"(costs) : "v"(broadcast_cost(1)), "m"(weight));
    return costs;
  }
#endif
  return add_via_fma(costs, broadcast_cost(weight));
}

/// Limits fixed-point costs to kSaturationCost. Returns float64 costs unchanged.
[[gnu::always_inline]] inline Costs saturate_costs(Costs costs) {
  return VITGEN_FLOAT64 ? costs : min(costs, broadcast_cost(kSaturationCost));
}

/// Returns the minimum over the lanes of `a`, broadcast to every lane.
[[gnu::always_inline]] inline Costs reduce_min(Costs a) {
  return reduce_lanes<Reduction::minimum>(a);
}

/// Whether any cost in the first `vector_count` vectors of `costs` is below kSaturationCost.
[[gnu::always_inline]] inline bool has_unsaturated_cost(const Cost* costs, Index vector_count) {
  Costs minimum = load_vector(costs, 0);
  for (Index i = 1; i < vector_count; ++i) minimum = min(minimum, load_vector(costs, i));
  return reduce_min(minimum)[0] < kSaturationCost;
}

#if VITGEN_FLOAT64
/// Returns a mask in which bit i is set if `a[i] <= b[i]`.
[[gnu::always_inline]] inline Code compare_less_equal(Costs a, Costs b) {
#if VITGEN_VECTOR_BYTES == 64
  return __builtin_ia32_cmppd512_mask(a, b, 2, 0xff, 4);
#elif VITGEN_VECTOR_BYTES == 32
  return Code(__builtin_ia32_movmskpd256(Costs(a <= b)));
#elif defined(__x86_64__)
  return Code(__builtin_ia32_movmskpd(Costs(a <= b)));
#else
  const Codes bits = Codes(a <= b) & Codes{1, 2};
  return bits[0] | bits[1];
#endif
}
#endif

#if VITGEN_HAS_PERMUTE
[[gnu::always_inline]] inline Costs permute_lanes(Costs a, Codes codes) {
#if !defined(__clang__)
  return __builtin_shuffle(a, codes);
#elif VITGEN_FLOAT64
  return __builtin_ia32_permvardf512(a, Quads(codes));
#elif VITGEN_VECTOR_BYTES == 64
  return Costs(__builtin_ia32_permvarsi512(Words(a), Words(codes)));
#else
  return Costs(__builtin_ia32_permvarsi256(Words(a), Words(codes)));
#endif
}

[[gnu::always_inline]] inline Costs permute_lanes(Costs low, Costs high, Codes codes) {
#if VITGEN_VECTOR_BYTES == 32
  return Words(codes << 28) < 0 ? permute_lanes(high, codes) : permute_lanes(low, codes);
#elif !defined(__clang__)
  return __builtin_shuffle(low, high, codes);
#elif VITGEN_FLOAT64
  return __builtin_ia32_vpermi2varpd512(low, Quads(codes), high);
#else
  return Costs(__builtin_ia32_vpermi2vard512(Words(low), Words(codes), Words(high)));
#endif
}
#endif

/// The largest table, in elements, that `look_up_costs` reads with a register permute.
constexpr Index kMaxPermuteTableSize = VITGEN_HAS_PERMUTE ? 2 * kLaneCount : 0;

/// Returns `table[codes[lane]]` in each lane. `table_size` must be a multiple of kLaneCount.
[[gnu::always_inline]] inline Costs look_up_costs(const Cost* table,
                                                  [[maybe_unused]] Index table_size, Codes codes) {
#if VITGEN_HAS_PERMUTE
  if (table_size <= kLaneCount) return permute_lanes(load_vector(table, 0), codes);
  if (table_size <= kMaxPermuteTableSize)
    return permute_lanes(load_vector(table, 0), load_vector(table, 1), codes);
#endif
  Costs result{};
#pragma GCC unroll 16
  for (Index lane = 0; lane < kLaneCount; ++lane) result[lane] = table[codes[lane]];
  return result;
}

/// Loads the vector that starts at element `shift` of `row[0]`. Requires `shift < kLaneCount`.
[[gnu::always_inline]] inline Costs load_shifted_vector(const Costs* row, Index shift) {
// Every unaligned 64-byte load would cross a cache line, so permute two aligned vectors instead.
#if VITGEN_LANES == 16
  return permute_lanes(row[0], row[1],
                       Codes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + shift);
#elif VITGEN_VECTOR_BYTES == 64
  return permute_lanes(row[0], row[1], Codes{0, 1, 2, 3, 4, 5, 6, 7} + shift);
#else
  return load_unaligned<Costs>(get_elements(row) + shift);
#endif
}

/// Gathers costs from `row`, which has `vector_count` vectors, at the positions in the
/// `vector_index`-th vector of `table`. Each position is padded to sizeof(Cost) bytes.
[[gnu::always_inline]] inline Costs gather_costs(const Costs* row, Index vector_count,
                                                 const Index* table, Count vector_index) {
  constexpr Index kPositionStride = VITGEN_FLOAT64 + 1;
  const Index* const positions = table + vector_index * kLaneCount * kPositionStride;
  if (vector_count * kLaneCount <= kMaxPermuteTableSize)
    return look_up_costs(get_elements(row), vector_count * kLaneCount,
                         load_unaligned<Codes>(positions));
  // A scalar load of each position is faster than extracting it from a vector.
  const auto load_lane = [&](Count lane) __attribute__((always_inline)) {
    Count position = positions[lane * kPositionStride];
#if defined(__clang__)
    if (lane % 4 == 0) __asm__("" : "+r"(position));  // prevents slow gather instructions
#endif
    return get_elements(row)[position];
  };
#if VITGEN_LANES == 16
  return Costs{load_lane(0),  load_lane(1),  load_lane(2),  load_lane(3),
               load_lane(4),  load_lane(5),  load_lane(6),  load_lane(7),
               load_lane(8),  load_lane(9),  load_lane(10), load_lane(11),
               load_lane(12), load_lane(13), load_lane(14), load_lane(15)};
#elif VITGEN_LANES == 8
  return Costs{load_lane(0), load_lane(1), load_lane(2), load_lane(3),
               load_lane(4), load_lane(5), load_lane(6), load_lane(7)};
#elif VITGEN_LANES == 4
  return Costs{load_lane(0), load_lane(1), load_lane(2), load_lane(3)};
#else
  return Costs{load_lane(0), load_lane(1)};
#endif
}

#undef VITGEN_LANES
#undef VITGEN_HAS_PERMUTE
