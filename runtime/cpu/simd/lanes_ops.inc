// The SimdOps of the lanes kernel.

// `plan` is a local copy, so that no store can alias it. Each branch assigns constants to it, so
// that the compiler specialises the inlined kernel for that branch.
[[gnu::flatten]] void run_generic_kernel(const void* untyped_plan, const void* untyped_job) {
  auto plan = load_unaligned<LanesPlan>(untyped_plan);
  const auto job = load_unaligned<LanesJob>(untyped_job);
  if (plan.level == 0) {
    plan.level = 0;
    run_lanes_kernel(plan, job);
  } else if (plan.code_stride == kLaneCount) {
    plan.level = 1;
    plan.code_stride = kLaneCount;
    run_lanes_kernel(plan, job);
  } else {
    plan.level = 1;
    run_lanes_kernel(plan, job);
  }
}

template <class Step>
void load_typed_codes(const std::byte* const* observations, std::size_t offset,
                      std::uint32_t step_count, Codes* codes) {
  constexpr Index kStepBytes = sizeof(Step);
  constexpr Index kStepsPerWord = sizeof(Code) / kStepBytes;
  const std::byte* lane_pointers[kLaneCount];
  for (Index lane = 0; lane < kLaneCount; ++lane) {
    lane_pointers[lane] = observations[lane];
    prefetch_line(lane_pointers[lane] + offset, kPrefetchDistance * kStepBytes);
  }
  for (std::uint32_t step = 0; step < step_count; step += kWordsPerSubvector * kStepsPerWord) {
    Codes words[kWordsPerSubvector];
    load_transposed(lane_pointers, offset + step * sizeof(Step), words);
#pragma GCC unroll 16
    for (Index i = 0; i < kWordsPerSubvector * kStepsPerWord; ++i) {
      codes[step + i] = (words[i / kStepsPerWord] >> (i % kStepsPerWord * 8 * sizeof(Step))) &
                        Code{static_cast<Step>(~0U)};
    }
  }
}

void load_codes(const std::byte* const* observations, std::size_t offset, std::uint32_t step_count,
                std::size_t step_bytes, void* codes) {
  if (step_bytes == 1) {
    load_typed_codes<std::uint8_t>(observations, offset, step_count, static_cast<Codes*>(codes));
  } else {
    load_typed_codes<Symbol>(observations, offset, step_count, static_cast<Codes*>(codes));
  }
}

[[gnu::always_inline]] inline void get_row_pointers(const Cost* table, std::size_t stride,
                                                    const Codes* codes,
                                                    const std::byte** lane_pointers) {
  for (Index lane = 0; lane < kLaneCount; ++lane) {
    lane_pointers[lane] = reinterpret_cast<const std::byte*>(
        table + reinterpret_cast<const Code*>(codes)[lane] * stride);
  }
}

void gather_emission_rows(const Cost* table, std::size_t stride, const void* codes,
                          std::uint32_t step_count, std::uint32_t state_count, Cost* out) {
  for (std::size_t step = 0; step < step_count; ++step) {
    const std::byte* lane_pointers[kLaneCount];
    get_row_pointers(table, stride, static_cast<const Codes*>(codes) + step, lane_pointers);
    for (Index state = 0; state < state_count; state += kWordsPerSubvector) {
      Codes words[kWordsPerSubvector];
      load_transposed(lane_pointers, state * sizeof(Cost), words);
      for (Index i = 0; i < kWordsPerSubvector; ++i)
        get_vectors(out)[step * state_count + state + i] = Costs(words[i]);
    }
  }
}

void convert_scores(const std::byte* const* observations, std::size_t offset,
                    std::uint32_t step_count, std::uint32_t state_count, Cost* out) {
  if constexpr (VITGEN_FLOAT64) {
    constexpr Cost kToBits = static_cast<Cost>(VITGEN_FLOAT64 * kBitsPerScore);
    const std::byte* lane_pointers[kLaneCount];
    for (Index lane = 0; lane < kLaneCount; ++lane)
      lane_pointers[lane] = observations[lane] + offset;
    // The steps' scores are contiguous, so they are read as one array.
    const std::size_t score_count = std::size_t{step_count} * state_count;
    for (std::size_t score_index = 0; score_index + 1 < score_count; score_index += 2) {
      Codes words[kWordsPerSubvector];
      load_transposed(lane_pointers, score_index * sizeof(Cost), words);
      for (Index i = 0; i < 2; ++i) get_vectors(out)[score_index + i] = Costs(words[i]) * kToBits;
    }
    for (Index lane = 0; score_count % 2 != 0 && lane < kLaneCount; ++lane) {
      out[(score_count - 1) * kLaneCount + lane] =
          load_unaligned<Cost>(lane_pointers[lane] + (score_count - 1) * sizeof(Cost)) * kToBits;
    }
  }
}

void find_best_state(const RowMap<Cost>& map, const Cost* row, const Cost* weights, State* states,
                     Cost* costs) {
  ArgMin argmin = ArgMin::create_argmin(get_vectors(row)[0] + weights[0], map.states[0]);
  for (Index position = 1; position < map.state_vector_count; ++position) {
    argmin = argmin.combine_argmin(ArgMin::create_argmin(
        get_vectors(row)[position] + weights[position], map.states[position]));
  }
  const Costs min_costs = saturate_costs(argmin.cost);
  for (Index lane = 0; lane < kLaneCount; ++lane) {
    states[lane] = static_cast<State>(argmin.state[lane]);
    costs[lane] = min_costs[lane];
  }
}

#include "runtime/cpu/simd/lanes_traceback.inc"

constexpr SimdOps<Cost> kOps{run_generic_kernel,   load_codes,     fold_codes<Codes>,
                             gather_emission_rows, convert_scores, renormalize_row<false>,
                             find_best_state,      trace_paths};
