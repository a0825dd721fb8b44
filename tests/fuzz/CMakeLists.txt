# A project of its own, since libFuzzer needs Clang and only the parsers are worth instrumenting.
cmake_minimum_required(VERSION 4.4)
project(vitgen_fuzz CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
get_filename_component(root ../.. ABSOLUTE)
include(${root}/cmake/libraries.cmake)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
include_directories(${root} ${root}/runtime/include)
add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
add_link_options(-fsanitize=fuzzer,address,undefined)

add_library(vitgen_runtime STATIC
  ${root}/runtime/profile/profile.cpp
  ${root}/runtime/profile/residue_encoding.cpp
  ${root}/runtime/core/alphabet.cpp
  ${root}/runtime/core/field_encoder.cpp
  ${root}/runtime/core/field_values.cpp
  ${root}/runtime/core/integer_reading.cpp
  ${root}/runtime/core/text_layout.cpp
  ${root}/runtime/core/text_options.cpp
  ${root}/runtime/core/text_parser.cpp
  ${root}/runtime/core/density.cpp
  ${root}/runtime/support/posix_file.cpp
  ${root}/runtime/support/spill_buffer.cpp
  ${root}/runtime/support/text.cpp
  ${root}/runtime/parallel_scan/transfer_serialization.cpp
)
add_subdirectory(${root}/runtime/io io)
add_subdirectory(${root}/generator/model model)
add_subdirectory(${root}/generator/formats formats)

add_executable(fuzz_parsers
  fuzzer.cpp
  targets.cpp
  ${root}/tests/formats/sample_files.cpp
)
target_link_libraries(fuzz_parsers PRIVATE vitgen_formats fmt::fmt)
