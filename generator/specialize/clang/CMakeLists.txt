vitgen_add_library(vitgen_clang MODULE PRIVATE vitgen_source clang-cpp LLVM)
target_include_directories(vitgen_clang SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
vitgen_isolate_shared_object(vitgen_clang)
# Its time goes in LLVM's own code, and optimising harder only slows the build.
target_compile_options(vitgen_clang PRIVATE -O1)
set_target_properties(vitgen_clang PROPERTIES
  CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
