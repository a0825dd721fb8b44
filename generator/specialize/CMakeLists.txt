find_package(Clang 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

file(GLOB_RECURSE embedded_inputs CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/templates/* ${PROJECT_SOURCE_DIR}/generator/*pp
  ${PROJECT_SOURCE_DIR}/runtime/*pp)
add_custom_command(OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLLVM_VERSION=${LLVM_PACKAGE_VERSION}
          -DOUTPUT=embedded.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${embedded_inputs}
  VERBATIM)

# Requests and source fragments, which both sides of toolchain.hpp use.
add_library(vitgen_source STATIC request.cpp source.cpp embedded.cpp)
target_include_directories(vitgen_source PUBLIC ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(vitgen_source PRIVATE fmt::fmt)

add_library(vitgen_specialize STATIC compile.cpp toolchain.cpp)
target_compile_definitions(vitgen_specialize PRIVATE
  VITGEN_CLANG_LIBRARY="$<TARGET_FILE_NAME:vitgen_clang>")
target_link_libraries(vitgen_specialize PUBLIC vitgen_cache vitgen_source PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

add_subdirectory(clang)
add_dependencies(vitgen_specialize vitgen_clang)
