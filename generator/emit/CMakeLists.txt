vitgen_add_library(vitgen_emit STATIC
  PUBLIC vitgen_cpu_backend vitgen_cuda_backend vitgen_profile_backend vitgen_model PRIVATE fmt::fmt)
set_source_files_properties(generated_files.cpp PROPERTIES
  COMPILE_DEFINITIONS VITGEN_VERSION="${PROJECT_VERSION}")
