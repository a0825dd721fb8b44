find_package(Boost REQUIRED CONFIG COMPONENTS context)
find_package(fmt REQUIRED)

add_library(vitgen_cuda_cases STATIC
  bundle/cases.cpp bundle/check.cpp bundle/device_array_check.cpp model_cases.cpp profile_cases.cpp
  ../emissions/random_distribution.cpp)
target_link_libraries(vitgen_cuda_cases
  PUBLIC vitgen_cuda_backend vitgen_cuda PRIVATE vitgen_synthetic vitgen_profile_oracle)
target_compile_options(vitgen_cuda_cases PRIVATE -O0)

# As objects, these replace the CUDA runtime's archive and vitgen's use of NVRTC.
add_library(vitgen_emulator OBJECT emulator/nvrtc.cpp emulator/cuda_runtime.cpp emulator/threads.cpp)
target_link_libraries(vitgen_emulator PUBLIC vitgen_cuda vitgen_test_support Boost::context)
target_compile_definitions(vitgen_emulator PRIVATE VITGEN_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
target_compile_options(vitgen_emulator PRIVATE -O1)

set(on_emulator vitgen_emulator vitgen_cuda_cases vitgen_engines)
vitgen_add_test(cuda_emulator_test
  SOURCES device_arrays_test.cpp emulator_test.cpp
  LIBRARIES ${on_emulator} GTest::gmock)
vitgen_add_test(cuda_random_models_test
  SOURCES search_test.cpp random_models_test.cpp
  LIBRARIES ${on_emulator} vitgen_engines vitgen_reports vitgen_profile_oracle
  LABELS slow)

vitgen_add_test(cuda_compile_test
  SOURCES compile_test.cpp
  LIBRARIES vitgen_cuda_cases vitgen_emit vitgen_formats GTest::gmock
  LABELS slow)
target_compile_definitions(cuda_compile_test PRIVATE
  ${nvcc_definitions} VITGEN_WRITER="$<TARGET_FILE:write_gpu_bundle>")
add_dependencies(cuda_compile_test vitgen write_gpu_bundle)

add_executable(write_gpu_bundle write_bundle.cpp)
target_link_libraries(write_gpu_bundle
  PRIVATE vitgen_cuda_cases vitgen_emit vitgen_formats vitgen_test_support fmt::fmt)
target_compile_options(write_gpu_bundle PRIVATE -O0)

# The bundle's own program on the emulator, with the generated decoders compiled as C++.
set(small ${CMAKE_CURRENT_BINARY_DIR}/small_bundle)
set(decoders ${small}/dense.cu ${small}/hubs.cu ${small}/profile.cu)
add_custom_command(OUTPUT ${decoders} ${small}/cases.bin
  COMMAND ${CMAKE_COMMAND} -E make_directory ${small}
  COMMAND write_gpu_bundle ${small} small
  DEPENDS write_gpu_bundle
  VERBATIM)
set_source_files_properties(${decoders} PROPERTIES LANGUAGE CXX
  COMPILE_OPTIONS "-xc++;-Wno-unknown-pragmas;-include;tests/cuda/emulator/device.hpp")
add_executable(gpu_check bundle/peak_throughput.cpp bundle/main.cpp bundle/timing.cpp ${decoders})
target_include_directories(gpu_check PRIVATE ${small})
target_link_libraries(gpu_check PRIVATE vitgen_emulator vitgen_cuda_cases)
target_compile_options(gpu_check PRIVATE -O0)
add_test(NAME cuda_bundle_on_emulator COMMAND gpu_check ${small}/cases.bin small)
set_tests_properties(cuda_bundle_on_emulator PROPERTIES LABELS slow TIMEOUT ${VITGEN_TEST_TIMEOUT})

# Kernels that the emulator compiles call the device functions of the program that loads them.
set_target_properties(cuda_emulator_test cuda_random_models_test gpu_check PROPERTIES ENABLE_EXPORTS ON)
