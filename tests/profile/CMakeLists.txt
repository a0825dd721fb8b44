find_package(fmt REQUIRED)

add_library(vitgen_profile_oracle STATIC random_profile.cpp profile_oracle.cpp pipeline_oracle.cpp)
target_link_libraries(vitgen_profile_oracle PUBLIC vitgen_runtime PRIVATE fmt::fmt)
target_compile_options(vitgen_profile_oracle PRIVATE -O2)

vitgen_add_test(profile_test
  SOURCES command_test.cpp conformance_test.cpp hmmer_test.cpp stages_test.cpp searcher_test.cpp
          forward_pipeline_test.cpp hmmsearch_command_test.cpp hmmsearch_conformance_test.cpp
  LIBRARIES vitgen_cli vitgen_profile_oracle)
add_dependencies(profile_test vitgen)

vitgen_add_decoder(zinc_knuckle MODEL ${PROJECT_SOURCE_DIR}/examples/profile/knuckle.hmm)
vitgen_add_test(generated_profile_test
  SOURCES generated_test.cpp
  LIBRARIES zinc_knuckle vitgen_emit vitgen_engines vitgen_reports vitgen_profile_oracle
  LABELS no-sanitizer)

# The manual's program, and what it says that the program prints.
set(page ${PROJECT_SOURCE_DIR}/docs/profiles.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```cpp\n([^`]+)```\n\n```text\n([^`]+)```" example "${text}")
set(program "${CMAKE_MATCH_1}")
set(printed "${CMAKE_MATCH_2}")
file(CONFIGURE OUTPUT manual_program.cpp CONTENT "@program@" @ONLY)
add_executable(profile_manual_program ${CMAKE_CURRENT_BINARY_DIR}/manual_program.cpp)
target_link_libraries(profile_manual_program PRIVATE zinc_knuckle)
add_test(NAME profile_manual_program COMMAND profile_manual_program)
set_tests_properties(profile_manual_program PROPERTIES
  LABELS no-sanitizer TIMEOUT ${VITGEN_TEST_TIMEOUT} PASS_REGULAR_EXPRESSION "^${printed}$")
