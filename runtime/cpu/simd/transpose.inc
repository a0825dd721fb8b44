// Transposition between per-sequence memory (a 16-byte subvector at each lane's address) and
// vectors that hold one word from each lane.

using Subvector [[gnu::vector_size(16)]] = Code;
/// Also the number of vectors that result from transposing one subvector per lane.
constexpr Index kWordsPerSubvector = sizeof(Subvector) / sizeof(Code);

// Both macros interleave the low halves (k = 0) or the high halves of each subvector of a and b.
#if VITGEN_VECTOR_BYTES == 64
#define VITGEN_ZIP32(a, b, k)                                                                 \
  __builtin_shufflevector(a, b, k, (k) + 16, (k) + 1, (k) + 17, (k) + 4, (k) + 20, (k) + 5,   \
                          (k) + 21, (k) + 8, (k) + 24, (k) + 9, (k) + 25, (k) + 12, (k) + 28, \
                          (k) + 13, (k) + 29)
#define VITGEN_ZIP64(a, b, k) \
  __builtin_shufflevector(a, b, k, (k) + 8, (k) + 2, (k) + 10, (k) + 4, (k) + 12, (k) + 6, (k) + 14)
#elif VITGEN_VECTOR_BYTES == 32
#define VITGEN_ZIP32(a, b, k) \
  __builtin_shufflevector(a, b, k, (k) + 8, (k) + 1, (k) + 9, (k) + 4, (k) + 12, (k) + 5, (k) + 13)
#define VITGEN_ZIP64(a, b, k) __builtin_shufflevector(a, b, k, (k) + 4, (k) + 2, (k) + 6)
#else
#define VITGEN_ZIP32(a, b, k) __builtin_shufflevector(a, b, k, (k) + 4, (k) + 1, (k) + 5)
#define VITGEN_ZIP64(a, b, k) __builtin_shufflevector(a, b, k, (k) + 2)
#endif

/// Transposes the square matrix of words at each subvector position of kWordsPerSubvector vectors.
[[gnu::always_inline]] inline void transpose_words(Codes* square) {
#if VITGEN_FLOAT64
  const Codes first_row = square[0];
  square[0] = VITGEN_ZIP64(first_row, square[1], 0);
  square[1] = VITGEN_ZIP64(first_row, square[1], 1);
#else
  const auto a = Quads(VITGEN_ZIP32(square[0], square[1], 0));
  const auto b = Quads(VITGEN_ZIP32(square[0], square[1], 2));
  const auto c = Quads(VITGEN_ZIP32(square[2], square[3], 0));
  const auto d = Quads(VITGEN_ZIP32(square[2], square[3], 2));
  square[0] = Codes(VITGEN_ZIP64(a, c, 0));
  square[1] = Codes(VITGEN_ZIP64(a, c, 1));
  square[2] = Codes(VITGEN_ZIP64(b, d, 0));
  square[3] = Codes(VITGEN_ZIP64(b, d, 1));
#endif
}

#undef VITGEN_ZIP32
#undef VITGEN_ZIP64

/// The prefetch distance in elements, for each lane's path and for its observations.
constexpr Count kPrefetchDistance = 256;

/// Concatenates the subvectors at byte `offset` of the lanes `first_lane`,
/// `first_lane + kWordsPerSubvector`, and so on.
[[gnu::always_inline]] inline Codes load_subvectors(const std::byte* const* lane_pointers,
                                                    Index first_lane, std::size_t offset) {
  using IntSubvector [[gnu::vector_size(16)]] = int;
  const auto a = load_unaligned<IntSubvector>(lane_pointers[first_lane] + offset);
#if VITGEN_VECTOR_BYTES == 16
  return Codes(a);
#else
  const auto b =
      load_unaligned<IntSubvector>(lane_pointers[first_lane + kWordsPerSubvector] + offset);
#if VITGEN_VECTOR_BYTES == 32 && defined(__clang__)
  return Codes(__builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7));
#elif VITGEN_VECTOR_BYTES == 32
  // GCC 12 would compile __builtin_shufflevector to element-wise inserts.
  return Codes(__builtin_ia32_vinsertf128_si256(__builtin_ia32_si256_si(a), b, 1));
#else
  const auto c =
      load_unaligned<IntSubvector>(lane_pointers[first_lane + 2 * kWordsPerSubvector] + offset);
  const auto d =
      load_unaligned<IntSubvector>(lane_pointers[first_lane + 3 * kWordsPerSubvector] + offset);
#if defined(__clang__)
  return Codes(__builtin_shufflevector(__builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7),
                                       __builtin_shufflevector(c, d, 0, 1, 2, 3, 4, 5, 6, 7), 0, 1,
                                       2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
#else
  Words all = __builtin_ia32_si512_si(a);
  all = __builtin_ia32_inserti32x4_mask(all, b, 1, all, 0xffff);
  all = __builtin_ia32_inserti32x4_mask(all, c, 2, all, 0xffff);
  return Codes(__builtin_ia32_inserti32x4_mask(all, d, 3, all, 0xffff));
#endif
#endif
#endif
}

/// Sets lane i of `out[w]` to the w-th word after byte `offset` of `lane_pointers[i]`.
[[gnu::always_inline]] inline void load_transposed(const std::byte* const* lane_pointers,
                                                   std::size_t offset, Codes* out) {
  for (Index word = 0; word < kWordsPerSubvector; ++word)
    out[word] = load_subvectors(lane_pointers, word, offset);
  transpose_words(out);
}

/// The number of one-byte states in a subvector.
constexpr Index kPackedSteps = sizeof(Subvector);

[[gnu::always_inline]] inline void widen_states(const std::byte* packed_states, State* path) {
  using Bytes [[gnu::vector_size(16), maybe_unused]] = char;
#if defined(__clang__) || VITGEN_VECTOR_BYTES == 16
  for (Index step = 0; step < kPackedSteps; ++step)
    path[step] = static_cast<State>(packed_states[step]);
#elif VITGEN_VECTOR_BYTES == 64
  const Words states =
      __builtin_ia32_pmovzxbd512_mask(load_unaligned<Bytes>(packed_states), Words{}, 0xffff);
  __builtin_memcpy(path, &states, sizeof states);
#else
  for (Index step = 0; step < kPackedSteps; step += 8) {
    using Pair [[gnu::vector_size(16)]] = long long;
    const Words states =
        __builtin_ia32_pmovzxbd256(Bytes(Pair{load_unaligned<long long>(packed_states + step), 0}));
    __builtin_memcpy(path + step, &states, sizeof states);
  }
#endif
}

/// Writes `states`, one vector for each of `step_count` steps, to each lane's path. If
/// `states_fit_in_bytes`, they are packed into bytes first, which needs fewer shuffles and stores.
inline void store_transposed(const Codes* states, std::uint32_t step_count,
                             bool states_fit_in_bytes, Paths paths) {
  if (!states_fit_in_bytes || step_count < kPackedSteps) {
    for (Index lane = 0; lane < paths.size(); ++lane) {
      const PathPointer path = paths[lane];
      for (Count step = 0; step < step_count; ++step)
        path.set_state(step,
                       static_cast<State>(reinterpret_cast<const Code*>(states + step)[lane]));
    }
    return;
  }
  // The last subvector may overlap the previous one.
  const Count subvector_count = (step_count + kPackedSteps - 1) / kPackedSteps;
  const auto get_first_step = [step_count](Count subvector_index) {
    return std::min<Count>(subvector_index * kPackedSteps, step_count - kPackedSteps);
  };
  Codes squares[kMaxKernelSteps / kPackedSteps][kWordsPerSubvector];
  for (Count subvector_index = 0; subvector_index < subvector_count; ++subvector_index) {
    const Codes* const source = states + get_first_step(subvector_index);
    Codes square[kWordsPerSubvector] = {};
    for (Index i = 0; i < kPackedSteps; ++i)
      square[i / sizeof(Code)] |= source[i] << (i % sizeof(Code) * 8);
    transpose_words(square);
    for (Index word = 0; word < kWordsPerSubvector; ++word)
      squares[subvector_index][word] = square[word];
  }
  const auto for_each_subvector = [&](auto get_path,
                                      auto write_states) __attribute__((always_inline)) {
    for (Index lane = 0; lane < paths.size(); ++lane) {
      auto* const path = (paths[lane].*get_path)();
      const auto* const bytes =
          reinterpret_cast<const std::byte*>(squares[0] + lane % kWordsPerSubvector) +
          lane / kWordsPerSubvector * sizeof(Subvector);
      if (step_count == kMaxKernelSteps) {
        for (Count subvector_index = 0; subvector_index < kMaxKernelSteps / kPackedSteps;
             ++subvector_index)
          write_states(bytes + subvector_index * sizeof squares[0],
                       path + subvector_index * kPackedSteps);
      } else {
        for (Count subvector_index = 0; subvector_index < subvector_count; ++subvector_index)
          write_states(bytes + subvector_index * sizeof squares[0],
                       path + get_first_step(subvector_index));
      }
      for (Count step = 0; step < kMaxKernelSteps; step += kAlignment / sizeof *path)
        prefetch_line(path + step, -kPrefetchDistance);
    }
  };
  if (paths[0].get_bytes() == nullptr) {
    for_each_subvector(&PathPointer::get_states, widen_states);
  } else {
    for_each_subvector(&PathPointer::get_bytes,
                       [](const std::byte* packed_states, std::uint8_t* path) {
                         __builtin_memcpy(path, packed_states, sizeof(Subvector));
                       });
  }
}
