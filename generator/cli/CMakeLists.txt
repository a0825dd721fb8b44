find_package(CLI11 REQUIRED)

vitgen_add_library(vitgen_cli STATIC
  SUBDIRECTORIES decode
  EXCLUDE main.cpp
  PUBLIC vitgen_bench vitgen_engines vitgen_reports vitgen_search PRIVATE CLI11::CLI11 fmt::fmt)
# The option parser runs once and is slow to optimise. At -O0, though, the linker could take this
# file's copies of std::string's functions for the whole program.
set_source_files_properties(program.cpp PROPERTIES
  COMPILE_OPTIONS -O1 COMPILE_DEFINITIONS VITGEN_VERSION="${PROJECT_VERSION}")

add_executable(vitgen main.cpp)
target_link_libraries(vitgen PRIVATE vitgen_cli)
