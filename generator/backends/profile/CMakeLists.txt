vitgen_add_library(vitgen_profile_backend STATIC
  PUBLIC vitgen_runtime vitgen_specialize PRIVATE fmt::fmt)
