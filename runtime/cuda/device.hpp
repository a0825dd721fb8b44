// RAII wrappers for CUDA runtime handles. The runtime is linked statically and loads the driver on
// its first call, so a program that never uses a GPU does not need the driver.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace vitgen::cuda {

/// Calls a CUDA runtime function, and throws an Error that names it, its arguments and the driver's
/// message if it fails.
#define VITGEN_CUDA_CALL(function, ...) \
  ::vitgen::cuda::call_cuda(#function "(" #__VA_ARGS__ ")", function, __VA_ARGS__)

std::string format_argument(const void* pointer);
template <class Pointee>
std::string format_argument(Pointee** pointer) {
  return format_argument(static_cast<const void*>(pointer));
}
std::string format_argument(dim3 size);
template <class Number>
  requires std::is_integral_v<Number> || std::is_enum_v<Number>
std::string format_argument(Number number) {
  return std::to_string(+number);
}

[[noreturn]] void throw_call_error(cudaError_t status, std::string_view call,
                                   std::initializer_list<std::string> values);

template <class... Parameters>
void call_cuda(std::string_view call, cudaError_t (*function)(Parameters...),
               std::type_identity_t<Parameters>... arguments) {
  const cudaError_t status = function(arguments...);
  if (status != cudaSuccess) throw_call_error(status, call, {format_argument(arguments)...});
}

/// For destructors: writes a failure of `function_name(handle)` to standard error.
void check_release_status(cudaError_t status, const char* function_name,
                          const void* handle) noexcept;

/// Whether this process was forked from one that had used CUDA. It then cannot use any device.
bool is_forked_process() noexcept;

struct Device {
  int index = 0;
  std::string name;
  /// 90 for compute capability 9.0.
  int architecture = 0;
  int multiprocessor_count = 0;
  std::size_t free_memory_bytes = 0;
};

/// Returns the index of the calling thread's device, as selected by CUDA_VISIBLE_DEVICES and
/// cudaSetDevice. Throws Error if there is none.
int get_current_device();

/// `index` must be the calling thread's current device.
Device query_device(int index);

/// Makes a device current for the calling thread, and restores the previous one on destruction.
/// Throws Error in a forked process, so construct it before locking a mutex.
class DeviceGuard {
 public:
  explicit DeviceGuard(int device_index);
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  DeviceGuard(DeviceGuard&&) = delete;
  DeviceGuard& operator=(DeviceGuard&&) = delete;
  ~DeviceGuard();

 private:
  int device_index_;
  int previous_device_index_ = 0;
};

struct HandleDeleter {
  void operator()(cudaStream_t stream) const noexcept;
  void operator()(cudaEvent_t event) const noexcept;
  void operator()(cudaLibrary_t library) const noexcept;
};
struct DeviceMemoryDeleter {
  void operator()(std::byte* memory) const noexcept;
};
struct PinnedMemoryDeleter {
  void operator()(std::byte* memory) const noexcept;
};

using DeviceMemory = std::unique_ptr<std::byte, DeviceMemoryDeleter>;
using PinnedMemory = std::unique_ptr<std::byte, PinnedMemoryDeleter>;
using CudaStream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, HandleDeleter>;
using CudaEvent = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, HandleDeleter>;

/// Both return null if `bytes` is 0, and otherwise memory aligned to 256 bytes.
DeviceMemory allocate_device_memory(std::size_t bytes);
PinnedMemory allocate_pinned_memory(std::size_t bytes);

/// Creates a stream that does not synchronize with the default stream.
CudaStream create_stream();
CudaEvent create_event();

/// Copies `bytes` to new device memory. The copy is complete on return, so any stream may read it.
DeviceMemory upload_bytes(std::span<const std::byte> bytes);

/// Compiled device code that is loaded into the driver.
class Module {
 public:
  explicit Module(std::string image);

  /// Finds a kernel with C linkage for cudaLaunchKernel. It is valid for this object's lifetime.
  [[nodiscard]] const void* get_kernel(const char* name) const;

 private:
  /// Heap-allocated for a stable address: the driver may read it until the library is unloaded.
  std::unique_ptr<const std::string> image_;
  std::unique_ptr<std::remove_pointer_t<cudaLibrary_t>, HandleDeleter> library_;
};

/// Enqueues a kernel whose only parameter is a `Job` passed by value.
template <class Job>
void launch_kernel(const void* kernel, std::size_t block_count, unsigned thread_count, Job job,
                   cudaStream_t stream) {
  void* argument = &job;
  const dim3 grid_size(static_cast<unsigned>(block_count));
  const dim3 block_size(thread_count);
  VITGEN_CUDA_CALL(cudaLaunchKernel, kernel, grid_size, block_size, &argument, 0, stream);
}

}  // namespace vitgen::cuda
