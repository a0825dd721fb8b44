# Seeded models and inputs, and the oracle. The benchmarks use them too.
add_library(vitgen_synthetic STATIC oracle.cpp random_input.cpp random_model.cpp graph_shapes.cpp
  sum_product_oracle.cpp)
target_link_libraries(vitgen_synthetic PUBLIC vitgen_runtime)
target_compile_options(vitgen_synthetic PRIVATE -O2)

add_library(vitgen_test_support STATIC files.cpp subprocess.cpp tolerance.cpp)
target_link_libraries(vitgen_test_support PUBLIC vitgen_synthetic GTest::gtest)
target_compile_options(vitgen_test_support PRIVATE -O0)
set_source_files_properties(files.cpp PROPERTIES
  COMPILE_DEFINITIONS VITGEN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(subprocess.cpp PROPERTIES
  COMPILE_DEFINITIONS VITGEN_PROGRAM="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/vitgen")

vitgen_add_test(support_test SOURCES oracle_test.cpp sum_product_oracle_test.cpp)
