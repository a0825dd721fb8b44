// The arithmetic of the CUDA profile kernel. Include it after profile_job.hpp. On GPUs with DPX,
// each score operation is one instruction. add_then_max(a, b, c) is max(a + b, c).
//   VITGEN_PAIRED  1 for two 16-bit scores in a word, 0 for one of 32 bits

using Quad = BasicQuad<Word>;
#if VITGEN_PAIRED
__device__ __forceinline__ Word add_scores(Word a, Word b) { return __vadd2(a, b); }
__device__ __forceinline__ Word get_max(Word a, Word b) { return __vmaxs2(a, b); }
__device__ __forceinline__ Word get_max3(Word a, Word b, Word c) { return __vimax3_s16x2(a, b, c); }
__device__ __forceinline__ Word add_then_max(Word a, Word b, Word c) {
  return __viaddmax_s16x2(a, b, c);
}
__device__ __forceinline__ Word pack_scores(int first, int second) {
  return __byte_perm(static_cast<Word>(first), static_cast<Word>(second), 0x5410);
}
/// `first` and `second` are this thread's emissions for the residues of the two subsequences.
__device__ __forceinline__ Word load_emission(const Quad* first, const Quad* second, Index slot) {
  return __byte_perm(first[slot / 8 * kThreadGroupSize].values[slot % 8 / 2],
                     second[slot / 8 * kThreadGroupSize].values[slot % 8 / 2],
                     slot % 2 == 0 ? 0x5410 : 0x7632);
}
#else
__device__ __forceinline__ Word add_scores(Word a, Word b) { return a + b; }
__device__ __forceinline__ Word get_max(Word a, Word b) {
  return static_cast<int>(a) < static_cast<int>(b) ? b : a;
}
__device__ __forceinline__ Word get_max3(Word a, Word b, Word c) {
  return static_cast<Word>(
      __vimax3_s32(static_cast<int>(a), static_cast<int>(b), static_cast<int>(c)));
}
__device__ __forceinline__ Word add_then_max(Word a, Word b, Word c) {
  return static_cast<Word>(
      __viaddmax_s32(static_cast<int>(a), static_cast<int>(b), static_cast<int>(c)));
}
__device__ __forceinline__ Word pack_scores(int first, int /*second*/) {
  return static_cast<Word>(first);
}
__device__ __forceinline__ Word load_emission(const Quad* first, const Quad* /*second*/,
                                              Index slot) {
  return first[slot / 4 * kThreadGroupSize].values[slot % 4];
}
#endif

/// Returns `value` of the previous thread in the group; thread 0 receives its own.
__device__ __forceinline__ Word shuffle_from_previous_thread(Word value) {
  return __shfl_up_sync(~0U, value, 1, kThreadGroupSize);
}

__device__ __forceinline__ Word reduce_group_max(Word value) {
  for (int distance = kThreadGroupSize / 2; distance > 0; distance /= 2) {
    value = get_max(value, __shfl_xor_sync(~0U, value, distance));
  }
  return value;
}

/// Returns the stop code, 0, if `position` is past the end of the subsequence.
__device__ __forceinline__ Index load_residue(const Byte* residues, int length, int position) {
  return position < length ? residues[static_cast<Index>(position)] : 0U;
}
