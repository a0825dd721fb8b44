vitgen_add_test(package_test
  SOURCES consumer.cpp consumer_test.cpp examples_test.cpp install_test.cpp project.cpp
    ../emissions/random_distribution.cpp
  LIBRARIES vitgen_formats GTest::gmock
  LABELS slow)
target_compile_definitions(package_test PRIVATE
  ${nvcc_definitions}
  VITGEN_BINARY_DIR="${PROJECT_BINARY_DIR}"
  VITGEN_CMAKE="${CMAKE_COMMAND}"
  VITGEN_CPACK="${CMAKE_CPACK_COMMAND}")
add_dependencies(package_test vitgen)
