# The top-level project of the directory that ./dev gpu-bundle writes. It builds only the runtime,
# so it requires older versions of CMake and GCC than vitgen does.
# With a minimum of 3.25, CMake 3.25.1 fails on a toolkit without nvToolsExt.
cmake_minimum_required(VERSION 3.24)
project(vitgen_gpu_bundle LANGUAGES CXX)

include(vitgen/cmake/cuda_host_compiler.cmake)
include(vitgen/cmake/libraries.cmake)
include(vitgen/generator/cmake/vitgenAddDecoder.cmake)
find_package(CUDAToolkit 12.8 REQUIRED)
vitgen_select_cuda_host_compiler(${CUDAToolkit_NVCC_EXECUTABLE})
set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "The GPU architectures to compile for")
enable_language(CUDA)

include_directories(vitgen)
add_subdirectory(vitgen/runtime EXCLUDE_FROM_ALL)

file(GLOB sources generated/*.cu vitgen/tests/cuda/bundle/*.cpp)
add_executable(gpu_check ${sources})
target_include_directories(gpu_check PRIVATE generated)
target_link_libraries(gpu_check PRIVATE vitgen::cuda)
target_compile_options(gpu_check PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
# NVRTC is loaded by name, and a toolkit's libraries are often not on the loader's path.
set_target_properties(gpu_check PROPERTIES BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}")
