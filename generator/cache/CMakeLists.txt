find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

vitgen_add_library(vitgen_cache STATIC PUBLIC vitgen_runtime PRIVATE fmt::fmt)
target_include_directories(vitgen_cache SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
