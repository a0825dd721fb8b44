# Users compile the runtime with nvcc's host compiler and with cross compilers, so it stays C++20.
set(CMAKE_CXX_STANDARD 20)
find_package(OpenMP REQUIRED COMPONENTS CXX)
include_directories(include)
# The sanitized tests spend their time here; optimising the rest would only slow their build.
add_compile_options($<$<CONFIG:Sanitize>:-O1>)
# Generic kernels rely on -O3 to unroll their tiles.
set(kernel_options $<$<NOT:$<CONFIG:Debug,Sanitize>>:-O3>)

# Each directory is an object library. Users link the one archive that holds them all.
add_library(vitgen_runtime STATIC)
add_library(vitgen::runtime ALIAS vitgen_runtime)
foreach(directory IN ITEMS support core cpu parallel_scan viterbi forward_backward profile)
  add_subdirectory(${directory})
  target_sources(vitgen_runtime PRIVATE $<TARGET_OBJECTS:vitgen_runtime_${directory}>)
endforeach()
target_include_directories(vitgen_runtime PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(vitgen_runtime PUBLIC cxx_std_20)
set_target_properties(vitgen_runtime PROPERTIES EXPORT_NAME runtime)

# Once installed, it needs the OpenMP library of the compiler that built it, not its user's. Clang
# finds GCC's by name, but not the other way round.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(installed_openmp ${OpenMP_CXX_LIB_NAMES})
else()
  set(installed_openmp ${OpenMP_CXX_LIBRARIES})
endif()
list(TRANSFORM installed_openmp REPLACE .+ "$<INSTALL_INTERFACE:\\0>")
target_link_libraries(vitgen_runtime PRIVATE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX> ${installed_openmp})

option(VITGEN_CUDA "Build the CUDA back end if the CUDA toolkit is found" ON)
if(VITGEN_CUDA AND NOT CMAKE_CROSSCOMPILING)
  _vitgen_find_cuda()
  if(CUDAToolkit_FOUND)
    add_subdirectory(cuda)
  endif()
endif()
if(VITGEN_GENERATOR)
  add_subdirectory(io)
endif()
