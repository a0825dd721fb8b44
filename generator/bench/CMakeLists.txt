vitgen_add_library(vitgen_bench STATIC
  PUBLIC vitgen_engines vitgen_formats PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
# The peak throughput must not depend on the build type. The JSON writer runs once, and is slow to
# optimise.
set_source_files_properties(peak_throughput.cpp PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(json.cpp PROPERTIES COMPILE_OPTIONS -O0)
