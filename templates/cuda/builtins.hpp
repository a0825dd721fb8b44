// Declarations of the CUDA builtins that the templates use. nvcc and NVRTC provide them; the
// specialiser and the tests' CUDA emulator include this file after defining CUDA's qualifiers.

struct BuiltinIndex {
  unsigned int x;
};
extern __device__ BuiltinIndex threadIdx;
extern __device__ BuiltinIndex blockIdx;

__device__ void __syncthreads();
__device__ void __syncwarp(unsigned int mask);
__device__ unsigned int __shfl_up_sync(unsigned int mask, unsigned int value, unsigned int distance,
                                       int width);
__device__ unsigned int __shfl_xor_sync(unsigned int mask, unsigned int value, int lane_mask);
__device__ double __shfl_xor_sync(unsigned int mask, double value, int lane_mask);
__device__ unsigned int __reduce_min_sync(unsigned int mask, unsigned int value);
__device__ unsigned int atomicMin(unsigned int* address, unsigned int value);

extern "C" __device__ double exp2(double value) noexcept;
extern "C" __device__ double floor(double value) noexcept;
extern "C" __device__ double lgamma(double value) noexcept;
extern "C" __device__ double log2(double value) noexcept;

__device__ unsigned int __byte_perm(unsigned int low, unsigned int high, unsigned int selector);
__device__ unsigned int __vadd2(unsigned int a, unsigned int b);
__device__ unsigned int __vmaxs2(unsigned int a, unsigned int b);
__device__ unsigned int __vimax3_s16x2(unsigned int a, unsigned int b, unsigned int c);
__device__ unsigned int __viaddmax_s16x2(unsigned int a, unsigned int b, unsigned int c);
__device__ int __vimax3_s32(int a, int b, int c);
__device__ int __viaddmax_s32(int a, int b, int c);
