include_guard(GLOBAL)

# 12.8 is the first toolkit whose runtime loads code that was compiled in the process.
macro(_vitgen_find_cuda)
  find_package(CUDAToolkit 12.8 QUIET GLOBAL ${ARGN})
endmacro()

set(VITGEN_EXECUTABLE "" CACHE FILEPATH
  "A vitgen program that runs on the build machine, to use instead of vitgen::vitgen")

#[[
vitgen_add_decoder(<name> MODEL <file> [NAMESPACE <namespace>] [LEVEL <level>] [ISA <isa>...]
                   [PRECISION auto|f64] [TARGET cpp|cuda] [ALGORITHMS viterbi|forward|posteriors...])

Adds the static library <name>, whose header <name>.hpp declares <namespace>::model().
#]]
function(vitgen_add_decoder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODEL;NAMESPACE;LEVEL;PRECISION;TARGET" "ISA;ALGORITHMS")
  set(call "vitgen_add_decoder(${name})")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${call}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "${call}: no value after ${arg_KEYWORDS_MISSING_VALUES}")
  elseif(NOT DEFINED arg_MODEL)
    message(FATAL_ERROR "${call}: MODEL is required")
  endif()
  cmake_path(ABSOLUTE_PATH arg_MODEL NORMALIZE)

  if(VITGEN_EXECUTABLE)
    set(generator "${VITGEN_EXECUTABLE}")
  elseif(TARGET vitgen::vitgen)
    set(generator "$<TARGET_FILE:vitgen::vitgen>")
  else()
    message(FATAL_ERROR "${call}: this vitgen has the runtime alone; set VITGEN_EXECUTABLE to a "
                        "vitgen program that runs on this machine")
  endif()

  set(options "")
  foreach(keyword IN ITEMS NAMESPACE LEVEL PRECISION TARGET)
    if(DEFINED arg_${keyword})
      string(TOLOWER "${keyword}" option)
      list(APPEND options "--${option}" "${arg_${keyword}}")
    endif()
  endforeach()
  # ISA takes every word up to the next keyword, a misspelt keyword included.
  foreach(isa IN LISTS arg_ISA)
    if(NOT isa MATCHES "^(avx512|avx2|sse2|neon)$")
      message(FATAL_ERROR "${call}: unknown ISA '${isa}'; use avx512, avx2, sse2 or neon")
    endif()
    list(APPEND options --isa "${isa}")
  endforeach()
  foreach(algorithm IN LISTS arg_ALGORITHMS)
    if(NOT algorithm MATCHES "^(viterbi|forward|posteriors)$")
      message(FATAL_ERROR
        "${call}: unknown algorithm '${algorithm}'; use viterbi, forward or posteriors")
    endif()
    list(APPEND options --algorithms "${algorithm}")
  endforeach()

  if(NOT DEFINED arg_TARGET OR arg_TARGET STREQUAL "cpp")
    set(extension cpp)
    set(runtime vitgen::runtime)
  elseif(arg_TARGET STREQUAL "cuda")
    set(extension cu)
    set(runtime vitgen::cuda)
    if(NOT CMAKE_CUDA_COMPILER_LOADED)
      message(FATAL_ERROR "${call}: TARGET cuda needs CUDA among the project's languages")
    elseif(NOT TARGET vitgen::cuda)
      message(FATAL_ERROR "${call}: this vitgen was built without the CUDA toolkit (12.8 or later)")
    endif()
    _vitgen_find_cuda(REQUIRED)
  else()
    message(FATAL_ERROR "${call}: unknown TARGET '${arg_TARGET}'; use cpp or cuda")
  endif()

  set(output_directory "${CMAKE_CURRENT_BINARY_DIR}/vitgen_generated/${name}/$<CONFIG>")
  set(header "${output_directory}/${name}.hpp")
  set(source "${output_directory}/${name}.${extension}")
  add_custom_command(
    OUTPUT "${header}" "${source}"
    COMMAND "${generator}" generate "${arg_MODEL}" -o "${output_directory}" --name "${name}" ${options}
    DEPENDS "${arg_MODEL}" "${generator}"
    COMMENT "Generating the decoder ${name}"
    VERBATIM)

  add_library(${name} STATIC "${source}" "${header}")
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${output_directory}>")
  target_link_libraries(${name} PUBLIC ${runtime})
  # In every build type: unoptimised kernels are many times slower, and nobody steps through them.
  target_compile_options(${name} PRIVATE -O2)
  if(extension STREQUAL "cu")
    # nvcc 13.0 has no later standard.
    set_target_properties(${name} PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
  endif()
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON PUBLIC_HEADER "${header}")
endfunction()
