// The CUDA prelude: the semiring operations, and those that depend on the GPU architecture.
// Include it after plan.hpp and threads.hpp. One of these macros is 1, and the others are 0:
//
//   Macro               A Cost is                     add_weights(a, b)       multiply_weights(a,
//   b) VITGEN_FIXED32      -log2 p in 32-bit fixed point  min(a, b)               a + b
//   VITGEN_FLOAT64      -log2 p                        min(a, b)               a + b
//   VITGEN_PROBABILITY  p                              a + b                   a b
//   VITGEN_LOGARITHM    -log2 p                        -log2(2^-a + 2^-b)      a + b

// NVRTC lacks the builtin that the specialiser emits for infinity.
#ifdef __CUDACC_RTC__
#define __builtin_huge_val() __builtin_bit_cast(double, 0x7FF0000000000000ULL)
#endif

constexpr double kInfiniteCost = __builtin_huge_val();
constexpr double kLog2E = 1.4426950408889634;
constexpr bool kIsFixedPoint = VITGEN_FIXED32;
constexpr bool kIsProbability = VITGEN_PROBABILITY;

#if VITGEN_FIXED32
using Cost = unsigned int;
constexpr Cost kImpossibleWeight = (1U << 30) - 1;
constexpr Cost kAdditiveIdentity = ~0U;  // the initial value of a sum; never a factor
#else
using Cost = double;
constexpr Cost kImpossibleWeight = kIsProbability ? 0 : kInfiniteCost;
constexpr Cost kAdditiveIdentity = kImpossibleWeight;
#endif
constexpr Cost kMultiplicativeIdentity = kIsProbability ? 1 : 0;

using Quad = BasicQuad<Cost>;
using DeviceEdge = BasicEdge<Cost>;
using Job = BasicJob<Cost>;
using Term = BasicTerm<Cost>;
using Target = BasicTarget<Cost>;
using Plan = BasicPlan<Cost>;

/// In fixed point, get_min(a, b + c) is one instruction on GPUs with DPX.
template <class T>
__device__ __forceinline__ T get_min(T a, T b) {
  return b < a ? b : a;
}

/// Returns the cost, in bits, of the sum of two probabilities.
__device__ __forceinline__ double add_costs(double a, double b) {
  const double min_cost = get_min(a, b);
  const double max_cost = b < a ? a : b;
  return max_cost == kInfiniteCost ? min_cost : min_cost - log2(1 + exp2(min_cost - max_cost));
}

__device__ __forceinline__ Cost add_weights(Cost a, Cost b) {
#if VITGEN_LOGARITHM
  return add_costs(a, b);
#else
  return kIsProbability ? a + b : get_min(a, b);
#endif
}

__device__ __forceinline__ Cost multiply_weights(Cost a, Cost b) {
  return kIsProbability ? a * b : a + b;
}

__device__ __forceinline__ Cost divide_weights(Cost a, Cost b) {
  return kIsProbability ? a / b : a - b;
}

__device__ __forceinline__ Cost add_product(Cost sum, Cost a, Cost b) {
  return add_weights(sum, multiply_weights(a, b));
}

/// Limits a fixed-point cost to kImpossibleWeight. Other weights are unchanged.
__device__ __forceinline__ Cost saturate_cost(Cost cost) {
  return kIsFixedPoint ? get_min(cost, kImpossibleWeight) : cost;
}

/// Conversions between a floating-point weight and a cost in bits.
__device__ __forceinline__ Cost convert_to_weight(double bits) {
  return static_cast<Cost>(kIsProbability ? exp2(-bits) : bits);
}
__device__ __forceinline__ double convert_to_bits(Cost weight) {
  return kIsProbability ? -log2(static_cast<double>(weight)) : weight;
}
__device__ __forceinline__ double convert_to_probability(Cost weight) {
  return kIsProbability ? weight : exp2(-static_cast<double>(weight));
}

/// Like convert_to_bits, but a probability gives the negated binary exponent: 1023 for 0.
__device__ __forceinline__ Cost estimate_bits(Cost weight) {
  const auto bits = __builtin_bit_cast(unsigned long long, static_cast<double>(weight));
  return kIsProbability ? static_cast<Cost>(1023 - static_cast<int>(bits >> 52)) : weight;
}

/// Returns the minimum of `value` over the warp to every thread.
__device__ __forceinline__ Index reduce_warp_min(Index value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(~0U, value);
#else
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
    value = get_min(value, __shfl_xor_sync(~0U, value, distance));
  return value;
#endif
}

/// Maps doubles to integers of the same order, and reduces the high word and then the low word.
__device__ __forceinline__ double reduce_warp_min(double value) {
  constexpr unsigned long long kSignBit = 1ULL << 63;
  const auto bits = __builtin_bit_cast(unsigned long long, value);
  const unsigned long long key = bits >= kSignBit ? ~bits : bits | kSignBit;
  const Index high_word = reduce_warp_min(static_cast<Index>(key >> 32));
  const Index low_word = reduce_warp_min(key >> 32 == high_word ? static_cast<Index>(key) : ~0U);
  const unsigned long long min_key = static_cast<unsigned long long>(high_word) << 32 | low_word;
  return __builtin_bit_cast(double, min_key >= kSignBit ? min_key ^ kSignBit : ~min_key);
}

/// Returns the semiring sum of `value` over the warp to every thread.
__device__ __forceinline__ Cost reduce_warp_sum(Cost value) {
#if VITGEN_FIXED32 || VITGEN_FLOAT64
  return reduce_warp_min(value);
#else
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
    value = add_weights(value, __shfl_xor_sync(~0U, value, distance));
  return value;
#endif
}

__device__ __forceinline__ void prefetch_address([[maybe_unused]] const void* address) {
#ifdef __CUDACC__
  asm volatile("prefetch.L1 [%0];" ::"l"(address));
#endif
}

/// Loads an unsigned integer of 1, 2, 4 or 8 bytes.
__device__ __forceinline__ unsigned long long load_word(const Byte* address, Index byte_count) {
  if (byte_count == 8) return *reinterpret_cast<const unsigned long long*>(address);
  if (byte_count == 4) return *reinterpret_cast<const Index*>(address);
  return byte_count == 2 ? *reinterpret_cast<const unsigned short*>(address) : *address;
}

/// Stores the low 1 or 4 bytes of `value` as element `index` of `array`.
__device__ __forceinline__ void store_index(Byte* array, Index element_bytes, Count index,
                                            Index value) {
  if (element_bytes == 1) {
    array[index] = static_cast<Byte>(value);
  } else {
    reinterpret_cast<Index*>(array)[index] = value;
  }
}

__device__ __forceinline__ void store_real(Byte* array, Index element_bytes, Count index,
                                           double value) {
  if (element_bytes == 4) {
    reinterpret_cast<float*>(array)[index] = static_cast<float>(value);
  } else {
    reinterpret_cast<double*>(array)[index] = value;
  }
}

/// Loads a float64, float32, float16 or bfloat16 value.
__device__ __forceinline__ double load_real(const Byte* address, Index byte_count,
                                            Index is_bfloat16) {
  if (byte_count == 8) return *reinterpret_cast<const double*>(address);
  if (byte_count == 4) return *reinterpret_cast<const float*>(address);
  const Index bits = *reinterpret_cast<const unsigned short*>(address);
  if (is_bfloat16 != 0) return __builtin_bit_cast(float, bits << 16);
  // The exponent biases of float16 and float32 differ by 112; infinity and NaN keep all ones.
  const Index special_exponent = (bits & 0x7C00U) == 0x7C00U ? 0x7F800000U : 0;
  const Index widened = (bits & 0x8000U) << 16 | (bits & 0x7FFFU) << 13 | special_exponent;
  return __builtin_bit_cast(float, widened) * 0x1p112F;
}

/// Returns the code of the symbol at `address`, or kNoIndex if it is invalid.
__device__ __forceinline__ Index load_symbol(const InputArray& input, const Byte* address,
                                             Index byte_count) {
  const unsigned long long value = load_word(address, byte_count);
  const unsigned long long set_code = value ^ 1U << 31;
  if (value < input.symbol_limit) return static_cast<Index>(value);
  return set_code >= input.symbol_limit && set_code < input.set_code_limit
             ? static_cast<Index>(set_code)
             : kNoIndex;
}

/// Reads a task's packed codes sequentially, and prefetches one word to hide the load latency.
struct CodeReader {
  const Byte* codes;
  unsigned long long current_word;
  unsigned long long next_word;
};

/// The width of one load of codes. When a warp reads 32 different sequences, loading 8 bytes of
/// each costs the same as loading 1.
__device__ __forceinline__ Index get_word_bytes(Index thread_count, Index code_bytes) {
  return thread_count == 1 && code_bytes == 1 ? 8 : code_bytes;
}

__device__ __forceinline__ CodeReader open_code_reader(const Byte* codes, Index thread_count,
                                                       Index code_bytes) {
  return {codes, 0,
          code_bytes == 0 ? 0 : load_word(codes, get_word_bytes(thread_count, code_bytes))};
}

__device__ __forceinline__ Index read_code(CodeReader& reader, Index thread_count, Index code_bytes,
                                           Index step) {
  const Index byte_count = get_word_bytes(thread_count, code_bytes);
  const Index codes_per_word = byte_count / code_bytes;
  if (step % codes_per_word == 0) {
    reader.current_word = reader.next_word;
    reader.next_word = load_word(
        reader.codes + static_cast<Count>(step / codes_per_word + 1) * byte_count, byte_count);
  }
  const auto word = static_cast<Index>(reader.current_word);
  reader.current_word >>= 8;
  return codes_per_word == 1 ? word : word & 0xFFU;
}

/// A minimum cost and its index. Ties go to the lowest index.
struct ArgMin {
  Cost cost;
  Index index;
};

/// Minimizes row[edge.source_index] + edge.cost over edges[begin_index, end_index). The
/// `thread_count` threads (1 or a full warp) divide the edges, and all receive the result.
__device__ __forceinline__ ArgMin find_argmin(const Cost* row, const DeviceEdge* edges,
                                              Index begin_index, Index end_index,
                                              Index thread_count, Index thread_index) {
  constexpr Index kLoadsInFlight = 4;
  ArgMin best{kAdditiveIdentity, kNoIndex};
#pragma unroll 1
  for (Index first = begin_index + thread_index; first < end_index;
       first += kLoadsInFlight * thread_count) {
#pragma unroll
    for (Index i = 0; i < kLoadsInFlight; ++i) {
      // Repeating the last edge keeps the loads free of branches, and cannot change the result.
      const Index index = get_min(first + i * thread_count, end_index - 1);
      const DeviceEdge edge = edges[index];
      const Cost cost = row[edge.source_index] + edge.cost;
      if (cost < best.cost) best = {cost, index};
    }
  }
  if (thread_count == 1) return best;
  const Cost min_cost = reduce_warp_min(best.cost);
  return {min_cost, reduce_warp_min(best.cost == min_cost ? best.index : kNoIndex)};
}
