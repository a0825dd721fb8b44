// Compiles CUDA source to machine code with NVRTC, which does not need a GPU. The library is loaded
// on the first call, which throws Error if it is not installed.
#pragma once

#include <string>

namespace vitgen::cuda {

struct CompilationResult {
  /// The cubin, for constructing a Module.
  std::string image;
  /// The assembler's report of each kernel's registers, stack frame and spills.
  std::string log;
};

/// `source` must not include headers. `architecture` is 90 for compute capability 9.0.
CompilationResult compile_source(const std::string& source, int architecture);

/// Identifies the compiler in cache keys, without loading it.
std::string get_compiler_name();

}  // namespace vitgen::cuda
