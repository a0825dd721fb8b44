add_library(vitgen_sum_product_cases STATIC sum_product_cases.cpp)
target_link_libraries(vitgen_sum_product_cases PUBLIC vitgen_engines vitgen_test_support)
target_compile_options(vitgen_sum_product_cases PRIVATE -O1)

vitgen_add_test(sum_product_test
  SOURCES distributions_test.cpp extreme_values_test.cpp shapes_test.cpp
    ../emissions/random_distribution.cpp
  LIBRARIES vitgen_sum_product_cases vitgen_formats)
vitgen_add_test(sum_product_generated_test
  SOURCES generated_test.cpp LIBRARIES vitgen_sum_product_cases LABELS slow)
