vitgen_add_library(vitgen_model STATIC PUBLIC vitgen_io PRIVATE fmt::fmt)
