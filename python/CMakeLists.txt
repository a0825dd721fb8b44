find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
find_package(fmt REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(vitgen_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
target_compile_definitions(vitgen_python PRIVATE VITGEN_VERSION="${PROJECT_VERSION}")
target_link_libraries(vitgen_python PRIVATE
  vitgen_engines vitgen_reports vitgen_search Python::NumPy fmt::fmt)
vitgen_isolate_shared_object(vitgen_python)

# The build directory has the wheel's package layout, so PYTHONPATH=build/python finds the package.
set(package ${CMAKE_CURRENT_BINARY_DIR}/vitgen)
set_target_properties(vitgen_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS vitgen/*.py vitgen/spark)
foreach(entry IN LISTS entries CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_LIBRARY_OUTPUT_DIRECTORY)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS vitgen_python DESTINATION vitgen COMPONENT python)
  install(TARGETS vitgen DESTINATION vitgen/bin COMPONENT python)
  install(TARGETS vitgen_clang DESTINATION vitgen/lib COMPONENT python)
  install(PROGRAMS scripts/launcher.py RENAME vitgen DESTINATION ${SKBUILD_SCRIPTS_DIR}
    COMPONENT python)
  install(PROGRAMS scripts/vitgen_spark.py DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()

function(vitgen_add_pytest name label)
  add_test(NAME ${name} COMMAND Python::Interpreter -m pytest -q -rs ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  set_tests_properties(${name} PROPERTIES LABELS "${label}" TIMEOUT ${VITGEN_TEST_TIMEOUT} ENVIRONMENT
    "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR};VITGEN_CACHE=${PROJECT_BINARY_DIR}/test-cache")
endfunction()

if(VITGEN_TESTS)
  vitgen_add_pytest(python "" --ignore slow .)
  vitgen_add_pytest(python_peers slow slow/test_examples.py slow/test_peers.py slow/test_process.py)
  vitgen_add_pytest(python_spark slow slow/test_spark.py)
  vitgen_add_pytest(python_install slow slow/test_install.py)
  # pip's builds find this build's objects in ccache only if they use the same compiler path.
  set_property(TEST python_install APPEND PROPERTY ENVIRONMENT
    CXX=${CMAKE_CXX_COMPILER} CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
