#include "generator/specialize/toolchain.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "vitgen/error.hpp"

namespace vitgen {
namespace {

namespace fs = std::filesystem;

/// The library is in lib/ relative to the shared module that contains this code, or in ../lib/
/// relative to the executable if this code is linked into it.
fs::path get_library_path() {
  static const char anchor = 0;
  Dl_info info{};
  void* link_map_entry = nullptr;
  dladdr1(&anchor, &info, &link_map_entry, RTLD_DL_LINKMAP);
  const fs::path module_path = static_cast<const link_map*>(link_map_entry)->l_name;
  const fs::path library_directory = module_path.empty()
                                         ? fs::canonical("/proc/self/exe").parent_path() / "../lib"
                                         : module_path.parent_path() / "lib";
  return library_directory.lexically_normal() / VITGEN_CLANG_LIBRARY;
}

const Toolchain& load_toolchain() {
  void* library = dlopen(get_library_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = library != nullptr ? dlsym(library, "vitgen_get_toolchain") : nullptr;
  if (symbol == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc's dlerror message is thread-local
    throw Error(std::string(dlerror()) +
                "; specialising requires " VITGEN_CLANG_LIBRARY
                " and LLVM 22 (on Debian, libclang-cpp22); the generic engine requires neither");
  }
  return *reinterpret_cast<decltype(&vitgen_get_toolchain)>(symbol)();
}

}  // namespace

const Toolchain& get_toolchain() {
  static const Toolchain& toolchain = load_toolchain();
  return toolchain;
}

ResidualCode specialize_template(const SpecializationRequest& request) {
  return get_toolchain().specialize_template(request, nullptr);
}

ResidualCode specialize_template(const SpecializationRequest& request, Embedding& embedding) {
  return get_toolchain().specialize_template(request, &embedding);
}

std::string format_source(std::string_view source) { return get_toolchain().format_source(source); }

}  // namespace vitgen
