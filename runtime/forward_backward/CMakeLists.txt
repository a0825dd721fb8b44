vitgen_add_library(vitgen_runtime_forward_backward OBJECT)
set_property(SOURCE row_ops.cpp PROPERTY COMPILE_OPTIONS ${kernel_options})
