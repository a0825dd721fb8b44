cmake_minimum_required(VERSION 4.4)
project(graphblas_example LANGUAGES CXX)

set(MODEL ${PROJECT_SOURCE_DIR}/motif.chmm CACHE FILEPATH "The .chmm model to compare on")

find_package(vitgen REQUIRED)
vitgen_add_decoder(compared MODEL ${MODEL})

find_library(GRAPHBLAS_LIBRARY graphblas REQUIRED)
find_path(GRAPHBLAS_INCLUDE_DIR GraphBLAS.h PATH_SUFFIXES suitesparse REQUIRED)

add_executable(compare main.cpp)
target_compile_definitions(compare PRIVATE MODEL_PATH="${MODEL}")
target_include_directories(compare SYSTEM PRIVATE ${GRAPHBLAS_INCLUDE_DIR})
target_link_libraries(compare PRIVATE compared ${GRAPHBLAS_LIBRARY})
