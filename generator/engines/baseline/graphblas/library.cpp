#include "generator/engines/baseline/graphblas/library.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "vitgen/error.hpp"

namespace vitgen::graphblas {
namespace {

void* check_dl_result(void* address) {
  if (address != nullptr) return address;
  throw Error("cannot load GraphBLAS (" + std::string(dlerror()) +
              "); install libgraphblas-dev, or choose another engine");
}

}  // namespace

void* find_symbol(const char* name) {
  static const std::string file_name =
      "libgraphblas.so." + std::to_string(GxB_IMPLEMENTATION_MAJOR);
  static void* const handle = check_dl_result(dlopen(file_name.c_str(), RTLD_LAZY));
  return check_dl_result(dlsym(handle, name));
}

const Library& get_library() {
  static const Library instance = [] {
    Library loaded_library;
    // GrB_INVALID_VALUE means that the process embedding vitgen has already initialized GraphBLAS.
    if (const GrB_Info info = loaded_library.GrB_init(GrB_NONBLOCKING); info != GrB_INVALID_VALUE)
      check_status(info);
    return loaded_library;
  }();
  return instance;
}

void check_status(GrB_Info info) {
  if (info == GrB_SUCCESS) return;
  if (info == GrB_OUT_OF_MEMORY) throw Error("GraphBLAS ran out of memory; choose a lower level");
  throw std::logic_error("GraphBLAS failed with code " + std::to_string(info));
}

}  // namespace vitgen::graphblas
