vitgen_add_library(vitgen_cpu_backend STATIC
  PUBLIC vitgen_passes vitgen_specialize PRIVATE fmt::fmt)
