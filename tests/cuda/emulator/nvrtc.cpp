// Replaces NVRTC with the host compiler, which builds a kernel as a shared library. An image is the
// size of that library followed by its bytes.
#include <dlfcn.h>

#include <cstring>
#include <stdexcept>

#include "runtime/cuda/nvrtc.hpp"
#include "tests/cuda/emulator/emulator.hpp"
#include "tests/support/files.hpp"
#include "tests/support/subprocess.hpp"

namespace vitgen {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr const char* kSanitizerFlag = "-fsanitize=address,undefined";
#else
constexpr const char* kSanitizerFlag = "-fno-sanitize=all";
#endif

}  // namespace

cuda::CompilationResult cuda::compile_source(const std::string& source, int /*architecture*/) {
  const test::TemporaryDirectory directory;
  const test::ProcessResult result = test::run_command({VITGEN_HOST_COMPILER,
                                                        "-std=c++20",
                                                        "-shared",
                                                        "-nostdlib",
                                                        "-fPIC",
                                                        "-pipe",
                                                        "-Wall",
                                                        "-Wextra",
                                                        "-Wshadow",
                                                        "-Werror",
                                                        "-Wno-unknown-pragmas",
                                                        kSanitizerFlag,
                                                        "-fno-sanitize-recover=all",
                                                        "-I",
                                                        test::get_source_path(""),
                                                        "-include",
                                                        "tests/cuda/emulator/device.hpp",
                                                        "-xc++",
                                                        "-",
                                                        "-o",
                                                        directory / "kernel.so"},
                                                       source);
  if (result.exit_status != 0) throw std::logic_error(result.standard_error);
  const std::string library = test::read_file(directory / "kernel.so");
  const std::size_t size = library.size();
  return {std::string(reinterpret_cast<const char*>(&size), sizeof size) + library,
          result.standard_error};
}

std::string cuda::get_compiler_name() { return std::string("emulator ") + kSanitizerFlag; }

void* test::open_image(const void* image) {
  std::size_t size = 0;
  std::memcpy(&size, image, sizeof size);
  TemporaryDirectory directory;
  const auto library_path =
      directory.write_file("kernel.so", {static_cast<const char*>(image) + sizeof size, size});
  return dlopen(library_path.c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace vitgen
