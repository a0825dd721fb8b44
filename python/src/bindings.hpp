// The components of the extension module vitgen._core. vitgen/_core.pyi declares their Python API.
#pragma once

#include <nanobind/nanobind.h>

#include "generator/engines/engine.hpp"

namespace vitgen::python {

struct DecoderBinding;
struct InputArguments;

void bind_model(nanobind::module_& module);
void bind_decoder(nanobind::module_& module);
void bind_chunks(nanobind::class_<DecoderBinding>& decoder);
void bind_record_blocks(nanobind::module_& module);
void bind_bed(nanobind::class_<DecoderBinding>& decoder);
void bind_sum_product(nanobind::class_<DecoderBinding>& decoder);
void bind_search(nanobind::module_& module);
void bind_hmmsearch(nanobind::module_& module);

/// Returns `function()`, which must not use Python objects. Every call that runs a decoder needs
/// this, because the cancellation callback acquires the GIL, possibly on another Python thread.
template <class Function>
auto call_without_gil(const Function& function) {
  const nanobind::gil_scoped_release gil_release;
  return function();
}

/// Parses the keyword arguments common to decoders and searchers. The returned options include a
/// cancellation callback, so Ctrl-C interrupts the jobs that use them.
EngineOptions parse_engine_options(const nanobind::dict& options);

/// Removes the options that control the conversion of a decoder's input from `options`, and parses
/// them.
InputArguments extract_input_arguments(const nanobind::dict& options);

}  // namespace vitgen::python
