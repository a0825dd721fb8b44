vitgen_add_library(vitgen_passes STATIC PUBLIC vitgen_ir PRIVATE fmt::fmt)
