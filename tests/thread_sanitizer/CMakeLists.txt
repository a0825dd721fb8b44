# The multithreaded tests under ThreadSanitizer, which `./dev test --full` runs. This is a separate
# project so that only the runtime is instrumented; VITGEN_EXECUTABLE generates the decoders.
#
# libgomp is not instrumented, and need not be: it only starts the thread pool's threads.
cmake_minimum_required(VERSION 4.4)
project(vitgen_thread_sanitizer LANGUAGES CXX)

set(CMAKE_BUILD_TYPE Sanitize)
set(CMAKE_CXX_FLAGS_SANITIZE "-O1 -g1 -fsanitize=thread")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(VITGEN_CUDA OFF)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
add_subdirectory(${root} vitgen EXCLUDE_FROM_ALL)
find_package(GTest REQUIRED)

vitgen_add_decoder(casino MODEL ${root}/examples/casino/casino.json ISA sse2 neon
  ALGORITHMS viterbi posteriors)
vitgen_add_decoder(knuckle MODEL ${root}/examples/profile/knuckle.hmm ISA sse2 neon)
add_executable(thread_sanitizer_test concurrency_test.cpp ../runtime/parallel_test.cpp)
target_compile_features(thread_sanitizer_test PRIVATE cxx_std_23)
target_include_directories(thread_sanitizer_test PRIVATE ${root})
target_link_libraries(thread_sanitizer_test PRIVATE casino knuckle GTest::gtest_main)

enable_testing()
# ThreadSanitizer does not support starting threads after a multithreaded fork.
add_test(NAME thread_sanitizer_test COMMAND thread_sanitizer_test --gtest_filter=-*AfterFork)
set_tests_properties(thread_sanitizer_test PROPERTIES TIMEOUT 600)
