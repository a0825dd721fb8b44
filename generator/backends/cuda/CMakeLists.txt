# Planning and writing CUDA source needs no CUDA toolkit.
vitgen_add_library(vitgen_cuda_backend STATIC PUBLIC vitgen_cpu_backend PRIVATE fmt::fmt)
