// libFuzzer's entry points. The environment variable VITGEN_FUZZ selects the target, and the first
// argument is the corpus directory.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "tests/fuzz/targets.hpp"

namespace {

const vitgen::test::FuzzTarget& get_selected_target() {
  static const vitgen::test::FuzzTarget selected_target = [] {
    const char* name = std::getenv("VITGEN_FUZZ");
    for (const auto& target : vitgen::test::create_fuzz_targets()) {
      if (name != nullptr && target.name == name) return target;
    }
    throw std::invalid_argument("VITGEN_FUZZ is unset or is not the name of a fuzz target");
  }();
  return selected_target;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  if (*argc < 2 || !std::filesystem::is_directory((*argv)[1])) return 0;
  int seed_index = 0;
  for (const std::string& seed : get_selected_target().seeds) {
    std::ofstream(std::filesystem::path((*argv)[1]) / ("seed" + std::to_string(seed_index++)))
        << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  get_selected_target().accepts_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
