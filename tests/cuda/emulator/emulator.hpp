// A CUDA emulator for tests. Linked instead of the CUDA runtime, it runs the real host code and the
// real device source on the CPU.
//
// Where possible it is stricter than a GPU: a stream executes nothing until it is synchronized, new
// memory is filled with 0xA5, each thread runs as far ahead as its barriers allow, and under
// AddressSanitizer a host access to device memory is an error.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>

namespace vitgen::test {

struct CudaEmulator {
  int architecture = 90;
  /// In bytes. An allocation that would exceed it fails.
  std::size_t memory_capacity = std::size_t{1} << 30;
  /// The value of `call_count` at which a call fails; 0 disables fault injection.
  std::size_t failing_call_number = 0;
  /// The time that each cudaStreamSynchronize takes.
  std::chrono::milliseconds synchronization_delay{0};

  /// Statistics. `call_count` excludes calls that release a resource.
  std::size_t call_count = 0;
  std::size_t launch_count = 0;
  std::size_t library_load_count = 0;
  /// The maximum number of streams that had a pending kernel at the same time.
  std::size_t max_busy_stream_count = 0;
  /// Allocations, streams, events and libraries that are not yet released.
  std::size_t resource_count = 0;
  std::size_t memory_in_use = 0;
};

CudaEmulator& get_emulator();

/// Loads an image from the emulator's compiler and returns its dlopen handle.
void* open_image(const void* image);

/// Runs `kernel` once for each thread of a grid. Throws if threads diverge at a barrier or shuffle.
void run_grid(unsigned block_count, unsigned thread_count, const std::function<void()>& kernel);

}  // namespace vitgen::test
