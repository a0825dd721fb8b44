vitgen_add_library(vitgen_engines STATIC
  SUBDIRECTORIES baseline
  EXCLUDE cuda_engine.cpp cuda_unavailable.cpp
  PUBLIC vitgen_cpu_backend vitgen_cuda_backend vitgen_profile_backend vitgen_formats
  PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

if(TARGET vitgen_cuda)
  target_sources(vitgen_engines PRIVATE cuda_engine.cpp)
  target_link_libraries(vitgen_engines PUBLIC vitgen_cuda)
else()
  target_sources(vitgen_engines PRIVATE cuda_unavailable.cpp)
endif()

# GraphBLAS is optional, and only its header is used here: the library is loaded at run time.
find_path(VITGEN_GRAPHBLAS_INCLUDE_DIR GraphBLAS.h PATH_SUFFIXES suitesparse)
if(VITGEN_GRAPHBLAS_INCLUDE_DIR)
  set(graphblas_sources algebra.cpp graphblas.cpp level.cpp library.cpp)
  target_include_directories(vitgen_engines SYSTEM PRIVATE ${VITGEN_GRAPHBLAS_INCLUDE_DIR})
else()
  set(graphblas_sources unavailable.cpp)
endif()
list(TRANSFORM graphblas_sources PREPEND baseline/graphblas/)
target_sources(vitgen_engines PRIVATE ${graphblas_sources})
