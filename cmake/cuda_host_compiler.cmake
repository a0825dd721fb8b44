# Sets CMAKE_CUDA_HOST_COMPILER, unless it is set, to the first compiler that `nvcc`
# accepts. Each nvcc rejects compilers newer than itself: 13.0 accepts GCC 15 at most.
function(vitgen_select_cuda_host_compiler nvcc)
  if(CMAKE_CUDA_HOST_COMPILER)
    return()
  endif()
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/host_compiler_probe.cu)
  file(TOUCH ${probe})
  foreach(name IN ITEMS $ENV{CUDAHOSTCXX} ${CMAKE_CXX_COMPILER} g++-15 g++-14 g++-13 g++-12)
    unset(compiler)
    find_program(compiler ${name} NO_CACHE)
    if(compiler)
      # -ccbin overrides NVCC_CCBIN, so the result does not depend on a wrapper that sets it.
      execute_process(COMMAND ${nvcc} -ccbin ${compiler} -E ${probe}
        RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
      if(status EQUAL 0)
        set(CMAKE_CUDA_HOST_COMPILER ${compiler} CACHE FILEPATH "The host compiler of nvcc" FORCE)
        return()
      endif()
    endif()
  endforeach()
  message(WARNING "${nvcc} accepts none of the installed C++ compilers. Install a GCC that it "
    "supports (on Debian 12, g++-12), and set CMAKE_CUDA_HOST_COMPILER to its path.")
endfunction()
