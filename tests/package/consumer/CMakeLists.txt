# A user's project with a decoder for every model in its directory.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

if(VITGEN_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(vitgen GIT_REPOSITORY ${VITGEN_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(vitgen)
else()
  find_package(vitgen 0.1 REQUIRED)
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Werror)
add_executable(consumer main.cpp)
target_include_directories(consumer PRIVATE ${PROJECT_BINARY_DIR})

file(GLOB models RELATIVE ${PROJECT_SOURCE_DIR} *.json)
foreach(model IN LISTS models)
  cmake_path(GET model STEM name)
  vitgen_add_decoder(${name} MODEL ${model} NAMESPACE models::${name} ${${name}_OPTIONS})
  target_link_libraries(consumer PRIVATE ${name})
  string(APPEND includes "#include \"${name}.hpp\"\n")
  string(APPEND list "{\"${name}\", models::${name}::model}, ")
endforeach()
file(CONFIGURE OUTPUT models.hpp CONTENT "${includes}#define MODELS ${list}\n")

# A decoder can be installed and exported like any library.
install(TARGETS ${name} EXPORT decoders)
install(EXPORT decoders DESTINATION lib/cmake/consumer)
