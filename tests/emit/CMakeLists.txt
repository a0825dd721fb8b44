vitgen_add_test(emit_test SOURCES generate_test.cpp LIBRARIES vitgen_emit vitgen_engines GTest::gmock)
add_dependencies(emit_test vitgen)
