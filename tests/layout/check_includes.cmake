# Fails if a file under ROOT includes a file of a later directory in this list, or is in none of them.
cmake_minimum_required(VERSION 4.4)
set(layers
  templates
  runtime/include
  runtime/support
  runtime/core
  runtime/cpu
  runtime/parallel_scan
  runtime/viterbi
  runtime/forward_backward
  runtime/profile
  runtime/cuda
  runtime/io
  generator/model
  generator/formats
  generator/cache
  generator/ir
  generator/passes
  generator/specialize
  generator/backends/cpu
  generator/backends/cuda
  generator/backends/profile
  generator/emit
  generator/engines
  generator/reports
  generator/search
  python/src
  generator/bench
  generator/cli)

# Sets `result` to the index in `layers` of the directory that contains `path`, or to -1.
function(find_layer path result)
  while(path AND NOT path IN_LIST layers)
    cmake_path(GET path PARENT_PATH path)
  endwhile()
  list(FIND layers "${path}" ${result})
  return(PROPAGATE ${result})
endfunction()

file(GLOB_RECURSE sources RELATIVE ${ROOT} ${ROOT}/templates/* ${ROOT}/runtime/*
  ${ROOT}/generator/* ${ROOT}/python/src/*)
list(FILTER sources INCLUDE REGEX "[.](cpp|hpp|inc)$")
if(NOT sources)
  message(FATAL_ERROR "ROOT=${ROOT} contains no sources")
endif()
foreach(source IN LISTS sources)
  find_layer(${source} source_layer)
  if(source_layer EQUAL -1)
    message(SEND_ERROR "${source} is in no listed directory")
  endif()
  file(STRINGS ${ROOT}/${source} lines REGEX "^# *include [\"<](\\.\\.|templates|runtime|generator|python|tests)/")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^[^\"<]*[\"<]([^\">]*).*" "\\1" header "${line}")
    find_layer(${header} header_layer)
    if(header_layer EQUAL -1 OR header_layer GREATER source_layer)
      message(SEND_ERROR "${source} includes ${header}, against the order of directories")
    endif()
  endforeach()
endforeach()
