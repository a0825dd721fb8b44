// Force-included to compile CUDA source as C++. Blocks run one at a time, so shared memory is a
// static array.
#pragma once

#define __CUDA_ARCH__ 900
#define __device__
#define __forceinline__ inline
#define __global__
#define __launch_bounds__(threads, blocks)
#define __shared__ static

#include "templates/cuda/builtins.hpp"
