find_package(GTest REQUIRED)

if(TARGET vitgen_cuda)
  include(${PROJECT_SOURCE_DIR}/cmake/cuda_host_compiler.cmake)
  vitgen_select_cuda_host_compiler(${CUDAToolkit_NVCC_EXECUTABLE})
  set(nvcc_definitions VITGEN_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}"
    VITGEN_NVCC_HOST_COMPILER="${CMAKE_CUDA_HOST_COMPILER}")
endif()

add_custom_target(sanitized_tests)

# One test program from the given SOURCES, linked with LIBRARIES and run by CTest as a whole. LABELS
# `slow` leaves it to the full run; that and `no-sanitizer` keep it out of the sanitizers' build.
function(vitgen_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} vitgen_test_support GTest::gtest_main)
  # Tests spend their time in the libraries; optimising the tests themselves only slows the build.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES
    LABELS "${arg_LABELS}" TIMEOUT ${VITGEN_TEST_TIMEOUT}
    ENVIRONMENT VITGEN_CACHE=${PROJECT_BINARY_DIR}/test-cache)
  if(NOT arg_LABELS MATCHES "slow|no-sanitizer")
    add_dependencies(sanitized_tests ${name})
  endif()
endfunction()

add_test(NAME layout_test
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layout/check_includes.cmake)
add_test(NAME layout_violation_test
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_BINARY_DIR}/layout_violation
          -P ${CMAKE_CURRENT_SOURCE_DIR}/layout/check_includes.cmake)
file(CONFIGURE OUTPUT layout_violation/runtime/core/row.hpp CONTENT "#include \"runtime/cpu/ops.hpp\"\n")
set_tests_properties(layout_violation_test PROPERTIES PASS_REGULAR_EXPRESSION "row.hpp includes runtime/cpu/ops.hpp")
set_tests_properties(layout_test layout_violation_test PROPERTIES TIMEOUT ${VITGEN_TEST_TIMEOUT})

add_subdirectory(support)
add_subdirectory(bench)
add_subdirectory(conformance)
add_subdirectory(profile)
add_subdirectory(specialize)
add_subdirectory(plan)
add_subdirectory(forward_backward)
add_subdirectory(runtime)
add_subdirectory(sum_product)
add_subdirectory(formats)
add_subdirectory(emissions)
add_subdirectory(cli)
add_subdirectory(emit)
add_subdirectory(package)
if(TARGET vitgen_cuda)
  add_subdirectory(cuda)
endif()
