cmake_minimum_required(VERSION 4.4)
project(casino_example LANGUAGES CXX)

find_package(vitgen REQUIRED)
vitgen_add_decoder(casino MODEL casino.json)

add_executable(find_loaded_die main.cpp)
target_link_libraries(find_loaded_die PRIVATE casino)
