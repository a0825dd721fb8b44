// The GPU bundle's program. Mode `all` checks and times every case; `small` times with minimal
// input; `shapes` only checks the small cases, which is fast enough under compute-sanitizer.
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "dense.hpp"
#include "hubs.hpp"
#include "profile.hpp"
#include "runtime/cuda/launch_pipeline.hpp"
#include "runtime/support/parallel.hpp"
#include "tests/cuda/bundle/device_array_check.hpp"
#include "tests/cuda/bundle/timing.hpp"

namespace vitgen::test {
namespace {

Archive read_archive(const std::filesystem::path& path) {
  Archive archive(std::filesystem::file_size(path) / sizeof(std::uint64_t));
  std::ifstream input(path, std::ios::binary);
  input.exceptions(std::ios::failbit);
  input.read(reinterpret_cast<char*>(archive.data()),
             std::ssize(std::as_bytes(std::span(archive))));
  return archive;
}

/// Checks the decoders that nvcc compiled. Each has a case of the same name.
void check_generated_code(const KernelCase& test_case) {
  if (test_case.get_name() == "dense" || test_case.get_name() == "hubs") {
    const Decoder decoder(test_case.get_name() == "dense" ? dense::model() : hubs::model());
    check_decoder(test_case, decoder);
    check_sum_product(test_case, decoder, true);
  }
  if (test_case.get_name() == "profile")
    check_searcher(test_case, Searcher(generated_profile::model(), {test_case.scoring}));
}

void run_cases(const std::filesystem::path& path, std::string_view mode) {
  const Archive archive = read_archive(path);
  std::vector<KernelCase> cases = read_cases(archive);
  if (mode == "shapes")
    std::erase_if(cases, [](auto& test_case) { return test_case.purpose != CasePurpose::shape; });
  const auto pipeline = cuda::LaunchPipeline::get_shared_instance();
  const cuda::Device& device = pipeline->get_device();
  std::printf("%s, sm_%d, %d multiprocessors\n", device.name.c_str(), device.architecture,
              device.multiprocessor_count);

  std::vector<std::optional<LoadedCase>> loaded(cases.size());
  parallel_for(cases.size(), {},
               [&](std::size_t i) { loaded[i].emplace(cases[i], device.architecture); });
  std::vector<const LoadedCase*> loaded_cases;
  for (const auto& test_case : loaded) {
    loaded_cases.push_back(&*test_case);
    check_kernels(*test_case);
    // This memory budget forces many launch batches, and segments the longer tasks.
    if (test_case->get_case().purpose == CasePurpose::shape)
      check_kernels(*test_case, {.memory = 1 << 16});
    if (!test_case->get_case().is_profile())
      check_decoder(test_case->get_case(), test_case->create_decoder());
    check_generated_code(test_case->get_case());
    std::printf("ok %s\n", std::string(test_case->get_case().get_name()).c_str());
    std::fflush(stdout);
  }
  if (mode != "shapes") print_timings(device, loaded_cases, mode == "small");
}

}  // namespace
}  // namespace vitgen::test

int main(int argument_count, char** arguments) {
  try {
    const std::string_view mode = argument_count == 3 ? arguments[2] : "";
    if (mode != "all" && mode != "shapes" && mode != "small") {
      throw std::invalid_argument("usage: gpu_check CASES all|shapes|small");
    }
    vitgen::test::run_cases(arguments[1], mode);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpu_check: %s\n", error.what());
    return 1;
  }
}
