vitgen_add_test(plan_test
  SOURCES explain_test.cpp passes_test.cpp plan_test.cpp
  LIBRARIES vitgen_reports vitgen_engines GTest::gmock)
add_dependencies(plan_test vitgen)
