vitgen_add_library(vitgen_runtime_core OBJECT)
set_source_files_properties(features.cpp observation_scan.cpp
  PROPERTIES COMPILE_OPTIONS "${kernel_options}")
