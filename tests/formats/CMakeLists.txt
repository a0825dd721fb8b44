add_library(vitgen_samples STATIC sample_files.cpp)
target_link_libraries(vitgen_samples PUBLIC vitgen_formats)
target_compile_options(vitgen_samples PRIVATE -O0)

vitgen_add_test(formats_test
  SOURCES alphabet_test.cpp models_test.cpp mutation_test.cpp readers_test.cpp sampling_test.cpp
    json_forms_test.cpp table_test.cpp text_test.cpp
    ../fuzz/targets.cpp
  LIBRARIES vitgen_samples vitgen_engines vitgen_reports)
