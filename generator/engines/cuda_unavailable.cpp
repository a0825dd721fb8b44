// Replaces cuda_engine.cpp in a build without CUDA.
#include "generator/engines/cuda_engine.hpp"
#include "vitgen/device_arrays.hpp"

namespace vitgen::cuda {

constexpr const char* kCudaUnavailableMessage =
    "this vitgen was built without CUDA; "
    "decode on the CPU, or install the CUDA toolkit and rebuild vitgen";

std::shared_ptr<const Runner> make_engine(const Model& /*model*/, const EngineOptions& /*options*/,
                                          const KernelLimits& /*limits*/) {
  throw Error(kCudaUnavailableMessage);
}

profile::Backend make_profile_engine(const EngineOptions& /*options*/) {
  throw Error(kCudaUnavailableMessage);
}

std::vector<double> decode_batch(const Decoder& /*decoder*/, const DeviceBatch& /*batch*/,
                                 std::int32_t* /*paths*/) {
  throw Error(kCudaUnavailableMessage);
}

std::vector<double> compute_log_likelihood(const Decoder& /*decoder*/,
                                           const DeviceBatch& /*batch*/) {
  throw Error(kCudaUnavailableMessage);
}

std::vector<double> compute_posteriors(const Decoder& /*decoder*/, const DeviceBatch& /*batch*/,
                                       double* /*posteriors*/) {
  throw Error(kCudaUnavailableMessage);
}

std::vector<double> compute_posteriors(const Decoder& /*decoder*/, const DeviceBatch& /*batch*/,
                                       float* /*posteriors*/) {
  throw Error(kCudaUnavailableMessage);
}

}  // namespace vitgen::cuda
