// Code between VITGEN_BEGIN_* and VITGEN_END_TARGET may use that instruction set. These are pragmas
// because a compiler flag would also apply to the standard library's inline functions.
#pragma once

#define VITGEN_PRAGMA(...) _Pragma(#__VA_ARGS__)
#if defined(__clang__)
#define VITGEN_BEGIN_TARGET(features) \
  VITGEN_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define VITGEN_END_TARGET VITGEN_PRAGMA(clang attribute pop)
#else
#define VITGEN_BEGIN_TARGET(features) \
  VITGEN_PRAGMA(GCC push_options) VITGEN_PRAGMA(GCC target(features))
#define VITGEN_END_TARGET VITGEN_PRAGMA(GCC pop_options)
#endif

#define VITGEN_BEGIN_AVX2 VITGEN_BEGIN_TARGET("avx2,fma")
#define VITGEN_BEGIN_AVX512 VITGEN_BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl")
