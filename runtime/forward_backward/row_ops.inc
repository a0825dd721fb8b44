// Defines kOps, the RowOps for vectors of VITGEN_VECTOR_BYTES. `kIsLanes` selects the lanes kernel,
// in which each lane is a sequence, instead of the rows kernel.

// clang-format off
#include "templates/simd/vector.hpp"
#include "templates/simd/math.hpp"
#include "templates/simd/prelude.hpp"
#include "templates/semiring/sum_product.hpp"
#include "templates/cpu/lanes.hpp"
#include "templates/cpu/rows.hpp"
#include "runtime/cpu/simd/transpose.inc"
// clang-format on

inline Weights* get_vectors(double* row) { return reinterpret_cast<Weights*>(row); }
inline const Weights* get_vectors(const double* row) {
  return reinterpret_cast<const Weights*>(row);
}
inline Weights& get_vector(LaneValues& values) { return *get_vectors(values.data()); }

/// Completes a reduction over the states of each sequence.
template <bool kIsLanes, Reduction kReduction>
[[gnu::always_inline]] inline Weights reduce_states(Weights a) {
  return kIsLanes ? a : reduce_lanes<kReduction>(a);
}

// The constants assigned to the local plan let the compiler remove the branches of Viterbi.
template <bool kIsLanes>
[[gnu::flatten]] void run_generic_kernel(const void* untyped_plan, const void* job) {
  auto plan = load_unaligned<std::conditional_t<kIsLanes, LanesPlan, RowsPlan>>(untyped_plan);
  plan.level = 0;
  plan.has_external_emissions = true;
  if constexpr (kIsLanes) {
    run_lanes_kernel(plan, load_unaligned<LanesJob>(job));
  } else {
    plan.is_biased = false;
    run_rows_kernel(plan, load_unaligned<RowsJob>(job));
  }
}

/// `kVectorCount` is `vector_count` if that is known at compile time, and otherwise 0.
template <bool kIsLanes, class Step, std::size_t kVectorCount>
void gather_typed_emissions(const double* table, std::size_t table_stride,
                            const std::byte* const* observations, std::size_t step_count,
                            std::size_t vector_count, Weights* out) {
  constexpr Index kSequenceCount = kIsLanes ? kLaneCount : 1;
  if (kVectorCount != 0) table_stride = vector_count = kVectorCount;
  const std::byte* codes[kSequenceCount];
  std::copy_n(observations, kSequenceCount, codes);
  for (std::size_t step = 0; step < step_count; ++step, out += vector_count) {
    const std::byte* table_rows[kSequenceCount];
    for (Index lane = 0; lane < kSequenceCount; ++lane) {
      const auto code = load_unaligned<Step>(codes[lane] + (step * sizeof(Step)));
      table_rows[lane] = reinterpret_cast<const std::byte*>(table + (code * table_stride));
    }
    if constexpr (kIsLanes) {
      for (std::size_t state = 0; state < vector_count; state += 2) {
        Codes pair[2];
        load_transposed(table_rows, state * sizeof(double), pair);
        out[state] = Weights(pair[0]);
        out[state + 1] = Weights(pair[1]);
      }
    } else {
      for (std::size_t i = 0; i < vector_count; ++i)
        out[i] = keep_in_register(load_unaligned<Weights>(table_rows[0] + (i * sizeof(Weights))));
    }
  }
}

template <bool kIsLanes>
void gather_emissions(const double* table, std::size_t table_stride,
                      const std::byte* const* observations, std::size_t step_bytes,
                      std::size_t step_count, std::size_t vector_count, double* out) {
  const auto gather =
      step_bytes != 1                 ? gather_typed_emissions<kIsLanes, Symbol, 0>
      : kIsLanes && vector_count == 2 ? gather_typed_emissions<true, std::uint8_t, 2>
      : kIsLanes && vector_count == 4 ? gather_typed_emissions<true, std::uint8_t, 4>
                                      : gather_typed_emissions<kIsLanes, std::uint8_t, 0>;
  gather(table, table_stride, observations, step_count, vector_count, get_vectors(out));
}

template <bool kIsLanes>
void convert_costs(double* rows, std::size_t step_count, std::size_t vector_count,
                   const double* padding, double cost_offset, EmissionShifts& shifts) {
  // Keeps the shift finite if no state can emit a step.
  constexpr double kMaxShift = 1e300;
  Weights* const values = get_vectors(rows);
  Weights latest = get_vector(shifts.latest);
  Weights earlier{};
  for (Weights* row = values; row != values + (step_count * vector_count); row += vector_count) {
    Weights minimum = broadcast_cost(kMaxShift);
    for (std::size_t i = 0; i < vector_count; ++i) {
      if (!kIsLanes) row[i] += get_vectors(padding)[i];
      minimum = min(minimum, row[i]);
    }
    earlier += latest;
    latest = reduce_states<kIsLanes, Reduction::minimum>(minimum) + cost_offset;
    for (std::size_t i = 0; i < vector_count; ++i) row[i] = latest - row[i];
  }
  get_vector(shifts.latest) = latest;
  get_vector(shifts.earlier) += earlier;
  for (std::size_t index = 0; index < step_count * vector_count; ++index) {
    const Weights exponent = values[index];
    values[index] = Weights(Codes(compute_exp2(exponent)) & Codes(exponent >= -1022));
  }
}

void multiply_rows(const double* a, const double* b, std::size_t vector_count, double* out) {
  for (std::size_t i = 0; i < vector_count; ++i)
    get_vectors(out)[i] = get_vectors(a)[i] * get_vectors(b)[i];
}

template <bool kIsLanes>
void normalize_row(const double* sums, const double* floor_mask, std::size_t vector_count,
                   double floor, double max_excess, double* out, RowScales& scales) {
  Weights* const row = get_vectors(out);
  Weights sum{};
  Weights minimum = broadcast_cost(1);
  for (std::size_t i = 0; i < vector_count; ++i) {
    const Weights mask = get_vectors(floor_mask)[i];
    const Weights value = multiply_add(mask, broadcast_cost(floor), get_vectors(sums)[i]);
    row[i] = value;
    sum += value;
    minimum = min(minimum, max(value, 1 - mask));
  }
  sum = max(reduce_states<kIsLanes, Reduction::sum>(sum), broadcast_cost(kMinDivisor));
  const Weights inverse = 1 / sum;
  for (std::size_t i = 0; i < vector_count; ++i) row[i] *= inverse;

  const Weights error = get_vector(scales.error) + max_excess;
  get_vector(scales.error) = error * 0x1p50 <= reduce_states<kIsLanes, Reduction::minimum>(minimum)
                                 ? Weights{}
                                 : error * inverse;
  get_vector(scales.min_sum) = min(get_vector(scales.min_sum), sum);
  // Move the exponent field of the product to `scales.exponent`.
  const auto bits = Codes(get_vector(scales.mantissa) * sum);
  get_vector(scales.mantissa) = Weights((bits << 12 >> 12) | Codes(broadcast_cost(1)));
  get_vector(scales.exponent) +=
      Weights((bits >> 52) | Codes(broadcast_cost(0x1p52))) - (0x1p52 + 1023);
}

template <bool kIsLanes>
void compute_gamma(const double* alpha, std::size_t alpha_stride, const double* beta,
                   std::size_t step_count, std::size_t vector_count, double* gamma,
                   LaneValues& scales, LaneValues& likelihoods) {
  Weights sum{};
  for (std::size_t i = 0; i < vector_count; ++i)
    sum = multiply_add(get_vectors(alpha)[i], get_vectors(beta)[i], sum);
  sum = max(reduce_states<kIsLanes, Reduction::sum>(sum), broadcast_cost(kMinDivisor));
  const Weights scale = (kIsLanes ? get_vector(scales) : broadcast_cost(scales[0])) / sum;
  get_vector(likelihoods) = sum;
  get_vector(scales) = scale;
  for (std::size_t first = 0; first < step_count * vector_count; first += vector_count) {
    for (std::size_t i = 0; i < vector_count; ++i)
      get_vectors(gamma)[first + i] = get_vectors(alpha)[i] * scale * get_vectors(beta)[first + i];
    alpha += alpha_stride;
  }
}

template <bool kIsLanes>
void store_posteriors(const double* gamma, std::size_t step_count, std::size_t vector_count,
                      std::span<const std::uint32_t> state_positions, double* const* outputs) {
  constexpr Index kSequenceCount = kIsLanes ? kLaneCount : 1;
  double* lane_outputs[kSequenceCount];
  std::copy_n(outputs, kSequenceCount, lane_outputs);
  // The lanes kernel keeps the states in order, so this is the case if all are reachable.
  if (kIsLanes && vector_count == state_positions.size()) {
    const std::size_t count = step_count * vector_count;
    for (std::size_t index = 0; index + 1 < count; index += 2) {
      Codes pair[2] = {Codes(get_vectors(gamma)[index]), Codes(get_vectors(gamma)[index + 1])};
      transpose_words(pair);
      for (Index lane = 0; lane < kSequenceCount; ++lane) {
        const Subvector values{pair[lane % 2][lane & ~1U], pair[lane % 2][lane | 1U]};
        __builtin_memcpy(lane_outputs[lane] + index, &values, sizeof values);
      }
    }
    for (Index lane = 0; count % 2 != 0 && lane < kSequenceCount; ++lane)
      lane_outputs[lane][count - 1] = get_vectors(gamma)[count - 1][lane];
    return;
  }
  std::size_t index = 0;
  for (std::size_t step = 0; step < step_count; ++step, gamma += vector_count * kLaneCount) {
    for (const std::size_t position : state_positions) {
      for (Index lane = 0; lane < kSequenceCount; ++lane)
        lane_outputs[lane][index] =
            position == kNoState ? 0 : gamma[(position * kSequenceCount) + lane];
      ++index;
    }
  }
}

template <bool kIsLanes>
void store_paths(const double* gamma, std::size_t step_count, std::size_t vector_count,
                 std::span<const std::uint32_t> state_positions, State* const* outputs) {
  for (std::size_t step = 0; step < step_count; ++step, gamma += vector_count * kLaneCount) {
    Weights maximum = broadcast_cost(-1);
    Codes best_states{};
    for (State state = 0; state < state_positions.size(); ++state) {
      const std::size_t position = state_positions[state];
      if (position == kNoState) continue;
      const Weights value =
          kIsLanes ? get_vectors(gamma)[position] : broadcast_cost(gamma[position]);
      best_states = value > maximum ? Codes{} + state : best_states;
      maximum = max(maximum, value);
    }
    for (Index lane = 0; lane < (kIsLanes ? kLaneCount : 1); ++lane)
      outputs[lane][step] = static_cast<State>(best_states[lane]);
  }
}

template <bool kIsLanes>
constexpr RowOps kOps{run_generic_kernel<kIsLanes>, gather_emissions<kIsLanes>,
                      convert_costs<kIsLanes>,      multiply_rows,
                      normalize_row<kIsLanes>,      compute_gamma<kIsLanes>,
                      store_posteriors<kIsLanes>,   store_paths<kIsLanes>};

#undef VITGEN_VECTOR_BYTES
