# The matrix's `library` interface: what a user of the installed package builds. Set MODEL and ISA.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

find_package(vitgen REQUIRED)
vitgen_add_decoder(timed MODEL ${MODEL} ISA ${ISA})
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE timed)
