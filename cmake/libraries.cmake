# vitgen_add_library(<name> <STATIC|OBJECT|MODULE> [SUBDIRECTORIES <directory>...]
#                    [EXCLUDE <file>...] [PUBLIC <library>...] [PRIVATE <library>...])
#
# Adds the current directory's target, from every .cpp file in it and in SUBDIRECTORIES.
function(vitgen_add_library name type)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SUBDIRECTORIES;EXCLUDE;PUBLIC;PRIVATE")
  list(TRANSFORM arg_SUBDIRECTORIES APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
    *.cpp ${arg_SUBDIRECTORIES})
  list(REMOVE_ITEM sources ${arg_EXCLUDE})
  add_library(${name} ${type} ${sources})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# Gives the shared object `target` a private copy of the C++ library. The process that loads it may
# already have loaded an older libstdc++.so.6, which lacks this compiler's symbols.
function(vitgen_isolate_shared_object target)
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
endfunction()
