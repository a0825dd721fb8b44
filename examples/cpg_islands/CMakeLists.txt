cmake_minimum_required(VERSION 4.4)
project(cpg_example LANGUAGES CXX)

find_package(vitgen REQUIRED)
vitgen_add_decoder(cpg MODEL cpg.json)

add_executable(find_islands main.cpp)
target_link_libraries(find_islands PRIVATE cpg)
