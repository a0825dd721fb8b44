// Runs an auto-vectorised loop with the widest instruction set of the CPU.
#pragma once

#include "vitgen/isa.hpp"

namespace vitgen {

#if defined(__x86_64__)
// `flatten` inlines `function`, which is thereby compiled for the target of its caller.
template <class Function>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(Function function) {
  return function();
}

template <class Function>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] auto run_with_avx512(
    Function function) {
  return function();
}
#endif

/// Returns `function()`, whose result must not depend on the instruction set.
template <class Function>
auto run_with_best_isa(Function function) {
#if defined(__x86_64__)
  static const Isa isa = get_supported_isas().front();
  if (isa == Isa::avx512) return run_with_avx512(function);
  if (isa == Isa::avx2) return run_with_avx2(function);
#endif
  return function();
}

}  // namespace vitgen
