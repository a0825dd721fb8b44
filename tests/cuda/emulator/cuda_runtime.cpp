// Emulates the CUDA runtime functions that vitgen calls, including their argument validation.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "tests/cuda/emulator/emulator.hpp"

struct CUstream_st {
  std::vector<std::function<void()>> pending_operations;
  bool has_kernel = false;
};

struct CUevent_st {
  std::chrono::steady_clock::time_point time;
  bool is_pending = false;
};

namespace vitgen::test {
namespace {

struct EmulatedDevice {
  std::mutex mutex;
  std::map<const std::byte*, std::size_t> device_memory;
  std::set<cudaStream_t> streams;
};

/// Never destroyed, because static objects release CUDA resources at exit.
EmulatedDevice& get_emulated_device() {
  static EmulatedDevice* const instance = new EmulatedDevice;
  return *instance;
}

template <class Operation>
cudaError_t emulate_call(Operation operation) {
  const std::scoped_lock lock(get_emulated_device().mutex);
  return ++get_emulator().call_count == get_emulator().failing_call_number ? cudaErrorUnknown
                                                                           : operation();
}

template <class Operation>
cudaError_t acquire_resource(Operation operation) {
  return emulate_call([&] {
    const cudaError_t status = operation();
    get_emulator().resource_count += status == cudaSuccess ? 1 : 0;
    return status;
  });
}

void drain_stream(cudaStream_t stream) {
  for (const auto& [start, size] : get_emulated_device().device_memory)
    ASAN_UNPOISON_MEMORY_REGION(start, size);
  for (const auto& operation : std::exchange(stream->pending_operations, {})) operation();
  for (const auto& [start, size] : get_emulated_device().device_memory)
    ASAN_POISON_MEMORY_REGION(start, size);
  stream->has_kernel = false;
}

/// Drains all streams first, because the real release functions synchronize with the device.
template <class Operation>
cudaError_t release_resource(Operation operation) {
  const std::scoped_lock lock(get_emulated_device().mutex);
  for (cudaStream_t stream : get_emulated_device().streams) drain_stream(stream);
  --get_emulator().resource_count;
  operation();
  return cudaSuccess;
}

bool is_device_memory(const void* pointer, std::size_t bytes) {
  const auto* const start = static_cast<const std::byte*>(pointer);
  auto allocation = get_emulated_device().device_memory.upper_bound(start);
  if (allocation == get_emulated_device().device_memory.begin()) return false;
  --allocation;
  return start + bytes <= allocation->first + allocation->second;
}

/// Only the kernel knows the size of its parameter. Every job is too large for registers, so the
/// ABI passes it on the stack, where extra trailing bytes are harmless.
using JobBytes = std::array<char, 320>;

[[gnu::no_sanitize_address]] JobBytes copy_job(const void* argument) {
  JobBytes job;
  for (std::size_t i = 0; i < job.size(); ++i)
    job[i] = static_cast<const volatile char*>(argument)[i];
  return job;
}

cudaError_t allocate_uninitialized(void** memory, std::size_t bytes) {
  if (posix_memalign(memory, 256, bytes) != 0) return cudaErrorMemoryAllocation;
  std::memset(*memory, 0xA5, bytes);
  return cudaSuccess;
}

}  // namespace

CudaEmulator& get_emulator() {
  static CudaEmulator state;
  return state;
}

}  // namespace vitgen::test

using namespace vitgen::test;  // NOLINT(google-build-using-namespace): the CUDA API is global

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): project naming style
const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorMemoryAllocation ? "out of memory" : "emulated CUDA error";
}

const char* cudaGetErrorName(cudaError_t status) {
  return status == cudaErrorMemoryAllocation ? "cudaErrorMemoryAllocation" : "cudaErrorUnknown";
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return emulate_call([&] {
    attributes->type =
        is_device_memory(pointer, 1) ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
    attributes->device = 0;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return emulate_call([&] { return *count = 1, cudaSuccess; });
}

cudaError_t cudaGetDevice(int* device) {
  return emulate_call([&] { return *device = 0, cudaSuccess; });
}

cudaError_t cudaSetDevice(int device) {
  return emulate_call([&] { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  return emulate_call([&] {
    std::ranges::copy("emulator", properties->name);
    properties->major = get_emulator().architecture / 10;
    properties->minor = get_emulator().architecture % 10;
    properties->multiProcessorCount = 1;
    return cudaSuccess;
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return emulate_call([&] {
    *total = get_emulator().memory_capacity;
    *free = *total - get_emulator().memory_in_use;
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return acquire_resource([&] {
    if (get_emulator().memory_in_use + bytes > get_emulator().memory_capacity)
      return cudaErrorMemoryAllocation;
    if (const cudaError_t status = allocate_uninitialized(memory, bytes); status != cudaSuccess)
      return status;
    get_emulator().memory_in_use += bytes;
    get_emulated_device().device_memory[static_cast<std::byte*>(*memory)] = bytes;
    ASAN_POISON_MEMORY_REGION(*memory, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaFree(void* memory) {
  return release_resource([&] {
    get_emulator().memory_in_use -=
        get_emulated_device().device_memory.at(static_cast<std::byte*>(memory));
    get_emulated_device().device_memory.erase(static_cast<std::byte*>(memory));
    std::free(memory);
  });
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  return acquire_resource([&] { return allocate_uninitialized(memory, bytes); });
}

cudaError_t cudaFreeHost(void* memory) {
  return release_resource([&] { std::free(memory); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return acquire_resource(
      [&] { return get_emulated_device().streams.insert(*stream = new CUstream_st), cudaSuccess; });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return release_resource([&] {
    get_emulated_device().streams.erase(stream);
    delete stream;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  std::this_thread::sleep_for(get_emulator().synchronization_delay);
  return emulate_call([&] {
    if (stream != nullptr) drain_stream(stream);
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return acquire_resource([&] { return *event = new CUevent_st, cudaSuccess; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return release_resource([&] { delete event; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return emulate_call([&] {
    event->is_pending = true;
    stream->pending_operations.emplace_back(
        [event] { *event = {std::chrono::steady_clock::now(), false}; });
    return cudaSuccess;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return emulate_call([&] {
    *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
    return start->is_pending || end->is_pending ? cudaErrorNotReady : cudaSuccess;
  });
}

cudaError_t cudaMemcpyAsync(void* destination, const void* source, std::size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  return emulate_call([&] {
    const bool is_host_to_device = kind == cudaMemcpyHostToDevice;
    if (is_device_memory(destination, bytes) != is_host_to_device ||
        is_device_memory(source, bytes) == is_host_to_device)
      return cudaErrorInvalidValue;
    stream->pending_operations.emplace_back([=] { std::memcpy(destination, source, bytes); });
    return cudaSuccess;
  });
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image,
                                cudaJitOption* /*options*/, void** /*values*/, unsigned /*count*/,
                                cudaLibraryOption* /*library_options*/, void** /*library_values*/,
                                unsigned /*library_count*/) {
  return acquire_resource([&] {
    ++get_emulator().library_load_count;
    *library = static_cast<cudaLibrary_t>(open_image(image));
    return *library != nullptr ? cudaSuccess : cudaErrorInvalidKernelImage;
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return release_resource([&] { dlclose(library); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return emulate_call([&] {
    *kernel = static_cast<cudaKernel_t>(dlsym(library, name));
    return *kernel != nullptr ? cudaSuccess : cudaErrorSymbolNotFound;
  });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             std::size_t /*shared*/, cudaStream_t stream) {
  return emulate_call([&] {
    if (grid.x == 0 || block.x == 0 || block.x > 1024) return cudaErrorInvalidConfiguration;
    const auto function = reinterpret_cast<void (*)(JobBytes)>(const_cast<void*>(kernel));
    const JobBytes job = copy_job(arguments[0]);
    stream->pending_operations.emplace_back(
        [=] { run_grid(grid.x, block.x, [&] { function(job); }); });
    stream->has_kernel = true;
    ++get_emulator().launch_count;
    const auto busy_stream_count =
        std::ranges::count(get_emulated_device().streams, true, &CUstream_st::has_kernel);
    get_emulator().max_busy_stream_count =
        std::max<std::size_t>(get_emulator().max_busy_stream_count, busy_stream_count);
    return cudaSuccess;
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
