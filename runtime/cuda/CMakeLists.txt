vitgen_add_library(vitgen_cuda STATIC
  PUBLIC vitgen_runtime CUDA::cudart_static PRIVATE ${CMAKE_DL_LIBS})
add_library(vitgen::cuda ALIAS vitgen_cuda)
set_target_properties(vitgen_cuda PROPERTIES EXPORT_NAME cuda)
