#include <algorithm>
#include <array>

#include "runtime/cuda/nvrtc.hpp"
#include "tests/cuda/bundle/timing.hpp"

namespace vitgen::test {
namespace {

/// The kernel runs eight independent chains, with weights that are not compile-time constants.
constexpr double kPairsPerIteration = 64;
constexpr const char* kSource = R"(
struct Job { unsigned* result; unsigned weights[15]; unsigned iteration_count; };
extern "C" __global__ void run_add_min(const Job job) {
  unsigned row[8];
  for (unsigned i = 0; i < 8; ++i) row[i] = threadIdx.x * job.weights[i];
  for (unsigned iteration = 0; iteration < job.iteration_count; iteration += 4) {
#pragma unroll
    for (unsigned step = 0; step < 32; ++step) {
      for (unsigned to = 0; to < 8; ++to) {
        const unsigned sum = row[(to + 1 + step % 7) % 8] + job.weights[(to + step) % 15];
        row[to] = sum < row[to] ? sum : row[to];
      }
    }
  }
  unsigned total = 0;
  for (unsigned i = 0; i < 8; ++i) total += row[i];
  job.result[threadIdx.x] = total;
}
)";

struct Job {
  unsigned* result;
  std::array<unsigned, 15> weights;
  unsigned iteration_count;
};

}  // namespace

double measure_peak_add_min_rate(const cuda::Device& device, bool is_smoke_test) {
  constexpr unsigned kThreadCount = 256;
  const std::size_t block_count = is_smoke_test ? 1 : 16 * device.multiprocessor_count;
  const cuda::Module module(cuda::compile_source(kSource, device.architecture).image);
  const cuda::DeviceMemory result = cuda::allocate_device_memory(kThreadCount * sizeof(unsigned));
  const cuda::CudaStream stream = cuda::create_stream();
  const cuda::CudaEvent start = cuda::create_event();
  const cuda::CudaEvent end = cuda::create_event();
  const Job job{
      reinterpret_cast<unsigned*>(result.get()), {3, 1, 4, 1, 5}, is_smoke_test ? 4U : 1U << 15};

  double max_rate = 0;
  for (int trial = 0; trial < 5; ++trial) {
    float milliseconds = 0;
    VITGEN_CUDA_CALL(cudaEventRecord, start.get(), stream.get());
    cuda::launch_kernel(module.get_kernel("run_add_min"), block_count, kThreadCount, job,
                        stream.get());
    VITGEN_CUDA_CALL(cudaEventRecord, end.get(), stream.get());
    VITGEN_CUDA_CALL(cudaStreamSynchronize, stream.get());
    VITGEN_CUDA_CALL(cudaEventElapsedTime, &milliseconds, start.get(), end.get());
    max_rate = std::max(max_rate, kPairsPerIteration * job.iteration_count * kThreadCount *
                                      block_count / milliseconds * 1e3);
  }
  return max_rate;
}

}  // namespace vitgen::test
