#include "runtime/cuda/nvrtc.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <array>
#include <memory>
#include <stdexcept>

#include "vitgen/error.hpp"

namespace vitgen::cuda {
namespace {

/// Loads NVRTC lazily: it is about 100 MB, and a program must be able to start without it.
void* find_nvrtc_symbol(const char* name) {
  static void* const library = [] {
    const std::string library_name = "libnvrtc.so." + std::to_string(CUDART_VERSION / 1000);
    void* const handle = dlopen(library_name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) {
      throw Error(std::string(dlerror()) +
                  "; install the CUDA toolkit, and add its library directory to LD_LIBRARY_PATH");
    }
    return handle;
  }();
  void* const function = dlsym(library, name);
  if (function == nullptr) throw Error(std::string(dlerror()) + "; install a newer CUDA toolkit");
  return function;
}

#define VITGEN_NVRTC(name) reinterpret_cast<decltype(&(name))>(find_nvrtc_symbol(#name))

/// `call` is the text of the call that returned `result`.
void check_nvrtc_result(nvrtcResult result, const std::string& call) {
  if (result == NVRTC_SUCCESS) return;
  throw Error(call + " failed: " + VITGEN_NVRTC(nvrtcGetErrorString)(result));
}

#define VITGEN_NVRTC_CALL(name, ...) \
  check_nvrtc_result(VITGEN_NVRTC(name)(__VA_ARGS__), #name "(" #__VA_ARGS__ ")")

std::string read_log(nvrtcProgram program) {
  std::size_t size = 0;
  VITGEN_NVRTC_CALL(nvrtcGetProgramLogSize, program, &size);
  std::string log(size, '\0');
  VITGEN_NVRTC_CALL(nvrtcGetProgramLog, program, log.data());
  log.pop_back();  // the size includes the null terminator
  return log;
}

std::string read_image(nvrtcProgram program) {
  std::size_t size = 0;
  VITGEN_NVRTC_CALL(nvrtcGetCUBINSize, program, &size);
  std::string image(size, '\0');
  VITGEN_NVRTC_CALL(nvrtcGetCUBIN, program, image.data());
  return image;
}

}  // namespace

CompilationResult compile_source(const std::string& source, int architecture) {
  nvrtcProgram program = nullptr;
  const auto destroy_program = VITGEN_NVRTC(nvrtcDestroyProgram);
  VITGEN_NVRTC_CALL(nvrtcCreateProgram, &program, source.c_str(), "vitgen.cu", 0, nullptr, nullptr);
  std::unique_ptr<nvrtcProgram, decltype(destroy_program)> owner(&program, destroy_program);

  const std::string architecture_option = "--gpu-architecture=sm_" + std::to_string(architecture);
  // Warning 177 reports unused declarations, and no kernel uses all of its prelude.
  const std::array options{architecture_option.c_str(), "--std=c++20", "--ptxas-options=--verbose",
                           "--diag-suppress=177"};
  const nvrtcResult result =
      VITGEN_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data());
  CompilationResult compiled;
  compiled.log = read_log(program);
  if (result == NVRTC_ERROR_INVALID_OPTION) {
    throw Error(get_compiler_name() + " does not support the GPU architecture sm_" +
                std::to_string(architecture) +
                "; build vitgen with a CUDA toolkit that supports it");
  }
  if (result == NVRTC_ERROR_COMPILATION) {
    throw std::logic_error("NVRTC failed to compile a generated kernel:\n" + compiled.log);
  }
  check_nvrtc_result(result, "nvrtcCompileProgram(" + architecture_option + ")");
  compiled.image = read_image(program);
  VITGEN_NVRTC_CALL(nvrtcDestroyProgram, owner.release());
  return compiled;
}

std::string get_compiler_name() { return "NVRTC " + std::to_string(CUDART_VERSION / 1000); }

}  // namespace vitgen::cuda
