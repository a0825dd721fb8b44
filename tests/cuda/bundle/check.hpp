// Kernel checks that run on both a GPU and the CUDA emulator. A failed check throws.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "runtime/cuda/device.hpp"
#include "tests/cuda/bundle/cases.hpp"
#include "vitgen/decoder.hpp"

namespace vitgen::test {

/// A case with its kernels compiled and loaded. It must outlive the objects that it creates.
class LoadedCase {
 public:
  LoadedCase(KernelCase test_case, int architecture);

  [[nodiscard]] const KernelCase& get_case() const { return case_; }
  /// A decoder with the kernels whose indices are in `kernel_indices`, so that no other kernel can
  /// mask their errors. The default is all kernels.
  [[nodiscard]] Decoder create_decoder(const Options& options = {},
                                       std::vector<std::size_t> kernel_indices = {}) const;
  [[nodiscard]] profile::Backend create_backend(const Options& options = {}) const;

 private:
  KernelCase case_;
  std::vector<std::string_view> alphabet_;
  std::vector<cuda::Module> modules_;
};

void require_near(const KernelCase& test_case, std::string_view description, double actual,
                  double expected, double tolerance);

/// Checks each kernel separately, with paths, on whole sequences and on sequences split in two. For
/// a profile, each stage must also match the CPU's result exactly.
void check_kernels(const LoadedCase& loaded, const Options& options = {});

/// Checks the scores and paths that `decoder`, built for the same model, gives for the samples.
void check_decoder(const KernelCase& test_case, const Decoder& decoder);

void check_searcher(const KernelCase& test_case, const Searcher& searcher);

/// `observations` has the format of Task::observations.
Sequence make_sequence(const Graph& graph, std::span<const std::byte> observations);

}  // namespace vitgen::test
