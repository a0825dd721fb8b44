// Serializable test cases: kernel source, inputs and expected results. Running them does not need
// the generator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "vitgen/cuda.hpp"
#include "vitgen/search.hpp"

namespace vitgen::test {

/// Every case is checked. `shape` cases cover kernel shapes; the others are also benchmarks.
enum class CasePurpose : std::uint8_t { shape, dense, paper, make_profile };

struct Sample {
  /// In the format of Task::observations, or the residues of a target.
  std::span<const std::byte> observations;
  /// The oracle's result in bits: the best path's cost, or a target's score. `magnitude` is the
  /// path's S in the error bound of docs/accuracy.md.
  double expected_bits = 0;
  double magnitude = 0;
};

/// A test case for a model or a profile. It does not own the arrays that its spans refer to.
struct KernelCase {
  std::span<const char> name_text;
  CasePurpose purpose = CasePurpose::shape;
  std::vector<Sample> samples{};
  /// One source for each element of `kernels` or `shapes`.
  std::vector<std::span<const char>> sources{};

  Graph graph{};
  std::vector<std::span<const char>> alphabet{};
  /// The Viterbi kernels, and then any sum-product kernels.
  std::vector<cuda::DeviceKernel> kernels{};

  Scoring scoring = Scoring::viterbi;
  std::span<const Transitions> transitions{};
  std::span<const double> match{};
  std::vector<cuda::ProfileShape> shapes{};

  [[nodiscard]] std::string_view get_name() const { return {name_text.data(), name_text.size()}; }
  [[nodiscard]] bool is_profile() const { return !shapes.empty(); }
  [[nodiscard]] Profile make_profile() const;
};

/// Serialized cases, little-endian. It consists of 64-bit words so that every array is aligned.
using Archive = std::vector<std::uint64_t>;

void append_case(Archive& archive, KernelCase test_case);

/// The returned cases refer to the memory of `archive`.
std::vector<KernelCase> read_cases(const Archive& archive);

}  // namespace vitgen::test
