// Checks of sum-product and of arrays in device memory. A failed check throws.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/cuda/device.hpp"
#include "tests/cuda/bundle/cases.hpp"
#include "vitgen/decoder.hpp"

namespace vitgen::test {

/// A copy of a host vector in device memory.
template <class T>
class DeviceVector {
 public:
  explicit DeviceVector(const std::vector<T>& values)
      : size_(values.size()), memory_(cuda::upload_bytes(std::as_bytes(std::span(values)))) {}

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.get()); }

  [[nodiscard]] std::vector<T> download_values() const {
    std::vector<T> values(size_);
    const cuda::CudaStream stream = cuda::create_stream();
    VITGEN_CUDA_CALL(cudaMemcpyAsync, values.data(), data(), size_ * sizeof(T),
                     cudaMemcpyDeviceToHost, stream.get());
    VITGEN_CUDA_CALL(cudaStreamSynchronize, stream.get());
    return values;
  }

 private:
  std::size_t size_;
  cuda::DeviceMemory memory_;
};

/// Compares the likelihoods and posteriors that `decoder` computes on the device with the CPU's.
/// Impossible samples always need the logarithmic kernels, so they can be left out.
void check_sum_product(const KernelCase& test_case, const Decoder& decoder,
                       bool includes_impossible_samples);

/// Copies the samples to the device in every element type, padded and concatenated, and requires
/// the results that `decoder` gives for them in host memory.
void check_device_arrays(const KernelCase& test_case, const Decoder& decoder);

}  // namespace vitgen::test
