#pragma once

#include <nanobind/nanobind.h>

#include "python/src/decoder_binding.hpp"

namespace vitgen::python {

/// Binds the call that runs a CUDA decoder on DLPack capsules.
void bind_device_arrays(nanobind::class_<DecoderBinding>& decoder);

}  // namespace vitgen::python
