// Thread indices and barriers for all CUDA kernels. Include it after job.hpp.

__device__ __forceinline__ Index get_block_index() { return blockIdx.x; }
__device__ __forceinline__ Index get_thread_index() { return threadIdx.x; }

/// A barrier and memory fence for `thread_count` cooperating threads: 1, a warp or a block.
__device__ __forceinline__ void synchronize_threads(Index thread_count) {
  if (thread_count > kWarpSize) {
    __syncthreads();
  } else if (thread_count == kWarpSize) {
    __syncwarp(~0U);
  }
}
