vitgen_add_library(vitgen_runtime_support OBJECT PRIVATE OpenMP::OpenMP_CXX)
