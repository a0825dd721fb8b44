#include "runtime/cuda/device.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <exception>
#include <utility>

#include "vitgen/error.hpp"

namespace vitgen::cuda {
namespace {

constexpr const char* kForkAdvice =
    "CUDA cannot be used in a process forked after its parent initialized CUDA; start the process "
    "with the 'spawn' method, as in Python's multiprocessing.get_context('spawn')";

/// The process in which vitgen first used a device, or 0.
std::atomic<pid_t> initializing_process_id{0};

std::string get_error_hint(cudaError_t status) {
  switch (status) {
    case cudaErrorMemoryAllocation:
      return "; free device memory or reduce the memory budget";
    case cudaErrorNoKernelImageForDevice:
      return "; add this GPU's architecture to CMAKE_CUDA_ARCHITECTURES";
    case cudaErrorInitializationError:  // another library may have used CUDA before the fork
      return std::string("; ") + kForkAdvice;
    default:
      return "";
  }
}

std::string describe_status(cudaError_t status) {
  return std::string(cudaGetErrorString(status)) + " (" + cudaGetErrorName(status) + ")";
}

template <class Handle>
void release_handle(cudaError_t (*release)(Handle), const char* function_name,
                    std::type_identity_t<Handle> handle) {
  if (!is_forked_process()) check_release_status(release(handle), function_name, handle);
}

}  // namespace

std::string format_argument(const void* pointer) {
  std::array<char, 24> text{};
  std::snprintf(text.data(), text.size(), "%p", pointer);
  return pointer == nullptr ? "null" : text.data();
}

std::string format_argument(dim3 size) { return std::to_string(size.x); }

void throw_call_error(cudaError_t status, std::string_view call,
                      std::initializer_list<std::string> values) {
  std::string value_list;
  for (const std::string& value : values) value_list += (value_list.empty() ? "" : ", ") + value;
  throw Error(std::string(call) + " failed with the arguments (" + value_list +
              "): " + describe_status(status) + get_error_hint(status));
}

void check_release_status(cudaError_t status, const char* function_name,
                          const void* handle) noexcept {
  // At exit the CUDA runtime may be unloaded first. After a kernel fault every call repeats the
  // error that is already being thrown.
  if (status == cudaSuccess || status == cudaErrorCudartUnloading) return;
  if (std::uncaught_exceptions() > 0) return;
  std::fprintf(stderr, "vitgen: %s(%p) failed: %s (%s)\n", function_name, handle,
               cudaGetErrorString(status), cudaGetErrorName(status));
}

bool is_forked_process() noexcept {
  const pid_t process_id = initializing_process_id;
  return process_id != 0 && process_id != getpid();
}

void HandleDeleter::operator()(cudaStream_t stream) const noexcept {
  release_handle(cudaStreamDestroy, "cudaStreamDestroy", stream);
}
void HandleDeleter::operator()(cudaEvent_t event) const noexcept {
  release_handle(cudaEventDestroy, "cudaEventDestroy", event);
}
void HandleDeleter::operator()(cudaLibrary_t library) const noexcept {
  release_handle(cudaLibraryUnload, "cudaLibraryUnload", library);
}
void DeviceMemoryDeleter::operator()(std::byte* memory) const noexcept {
  release_handle(cudaFree, "cudaFree", memory);
}
void PinnedMemoryDeleter::operator()(std::byte* memory) const noexcept {
  release_handle(cudaFreeHost, "cudaFreeHost", memory);
}

int get_current_device() {
  if (is_forked_process()) throw Error(kForkAdvice);
  int device_count = 0;
  const cudaError_t status = cudaGetDeviceCount(&device_count);
  if (status == cudaErrorInitializationError)
    throw_call_error(status, "cudaGetDeviceCount(&device_count)", {format_argument(&device_count)});
  if (status != cudaSuccess || device_count == 0) {
    // CUDA reports a missing driver as cudaErrorInsufficientDriver.
    const std::string cause =
        status == cudaErrorInsufficientDriver
            ? "no NVIDIA driver for CUDA " + std::to_string(CUDART_VERSION / 1000) + " is installed"
            : "cudaGetDeviceCount: " +
                  describe_status(status == cudaSuccess ? cudaErrorNoDevice : status);
    throw Error("no GPU is available: " + cause + "; decode on the CPU instead");
  }
  initializing_process_id = getpid();
  int index = 0;
  VITGEN_CUDA_CALL(cudaGetDevice, &index);
  return index;
}

Device query_device(int index) {
  Device device;
  device.index = index;
  cudaDeviceProp properties{};
  std::size_t total_bytes = 0;
  VITGEN_CUDA_CALL(cudaGetDeviceProperties, &properties, index);
  VITGEN_CUDA_CALL(cudaMemGetInfo, &device.free_memory_bytes, &total_bytes);
  device.name = properties.name;
  device.architecture = properties.major * 10 + properties.minor;
  device.multiprocessor_count = properties.multiProcessorCount;
  return device;
}

DeviceGuard::DeviceGuard(int device_index) : device_index_(device_index) {
  if (is_forked_process()) throw Error(kForkAdvice);
  VITGEN_CUDA_CALL(cudaGetDevice, &previous_device_index_);
  if (previous_device_index_ != device_index_) VITGEN_CUDA_CALL(cudaSetDevice, device_index_);
}

DeviceGuard::~DeviceGuard() {
  if (previous_device_index_ != device_index_)
    check_release_status(cudaSetDevice(previous_device_index_), "cudaSetDevice", nullptr);
}

DeviceMemory allocate_device_memory(std::size_t bytes) {
  void* memory = nullptr;
  if (bytes > 0) VITGEN_CUDA_CALL(cudaMalloc, &memory, bytes);
  return DeviceMemory(static_cast<std::byte*>(memory));
}

PinnedMemory allocate_pinned_memory(std::size_t bytes) {
  void* memory = nullptr;
  if (bytes > 0) VITGEN_CUDA_CALL(cudaMallocHost, &memory, bytes);
  return PinnedMemory(static_cast<std::byte*>(memory));
}

CudaStream create_stream() {
  cudaStream_t stream = nullptr;
  VITGEN_CUDA_CALL(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  return CudaStream(stream);
}

CudaEvent create_event() {
  cudaEvent_t event = nullptr;
  VITGEN_CUDA_CALL(cudaEventCreate, &event);
  return CudaEvent(event);
}

DeviceMemory upload_bytes(std::span<const std::byte> bytes) {
  DeviceMemory memory = allocate_device_memory(bytes.size());
  if (bytes.empty()) return memory;
  // cudaMemcpy may return once the bytes are staged, and only the default stream waits for them.
  const CudaStream stream = create_stream();
  VITGEN_CUDA_CALL(cudaMemcpyAsync, memory.get(), bytes.data(), bytes.size(),
                   cudaMemcpyHostToDevice, stream.get());
  VITGEN_CUDA_CALL(cudaStreamSynchronize, stream.get());
  return memory;
}

Module::Module(std::string image) : image_(std::make_unique<std::string>(std::move(image))) {
  cudaLibrary_t library = nullptr;
  VITGEN_CUDA_CALL(cudaLibraryLoadData, &library, image_->data(), nullptr, nullptr, 0, nullptr,
                   nullptr, 0);
  library_.reset(library);
}

const void* Module::get_kernel(const char* name) const {
  cudaKernel_t kernel = nullptr;
  VITGEN_CUDA_CALL(cudaLibraryGetKernel, &kernel, library_.get(), name);
  return kernel;
}

}  // namespace vitgen::cuda
