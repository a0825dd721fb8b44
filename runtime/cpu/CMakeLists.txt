vitgen_add_library(vitgen_runtime_cpu OBJECT SUBDIRECTORIES simd)
set_property(SOURCE simd/avx2.cpp simd/avx512.cpp simd/baseline.cpp
  PROPERTY COMPILE_OPTIONS ${kernel_options}
  $<$<CXX_COMPILER_ID:GNU>:--param=max-completely-peeled-insns=4000>
  $<$<CXX_COMPILER_ID:GNU>:--param=max-peel-branches=200>)
set_property(SOURCE simd/live.cpp simd/emissions.cpp emission_loader.cpp
  PROPERTY COMPILE_OPTIONS ${kernel_options})
