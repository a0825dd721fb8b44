vitgen_add_library(vitgen_ir STATIC PUBLIC vitgen_runtime PRIVATE fmt::fmt)
