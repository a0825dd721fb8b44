vitgen_add_test(emissions_test
  SOURCES chromhmm_test.cpp commands_test.cpp
    decoding_test.cpp random_distribution.cpp sampling_test.cpp
    stage_test.cpp
  LIBRARIES vitgen_engines vitgen_formats)
add_dependencies(emissions_test vitgen)
