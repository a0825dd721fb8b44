find_package(BZip2 REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(ZLIB REQUIRED)
find_library(VITGEN_CSV_LIBRARY csv REQUIRED)
find_library(VITGEN_ZSTD_LIBRARY zstd REQUIRED)
vitgen_add_library(vitgen_io STATIC PUBLIC vitgen_runtime
  PRIVATE BZip2::BZip2 LibLZMA::LibLZMA ZLIB::ZLIB ${VITGEN_CSV_LIBRARY} ${VITGEN_ZSTD_LIBRARY})
