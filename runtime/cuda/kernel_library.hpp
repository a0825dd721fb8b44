#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <variant>
#include <vector>

#include "runtime/cuda/device_tables.hpp"
#include "runtime/support/assert.hpp"
#include "vitgen/cuda.hpp"
#include "vitgen/runner.hpp"

namespace vitgen::cuda {

/// Work is partitioned for this multiprocessor count on every GPU, so results do not depend on it.
inline constexpr double kNominalMultiprocessorCount = 128;

/// A kernel whose code and tables are on the device.
template <class Cost>
struct LoadedKernel {
  RowLayout row_layout;
  const void* function;
  DeviceTables<Cost> tables;
};

/// The members of a DeviceKernel that determine what it computes.
struct KernelVariant {
  Precision precision = Precision::float64;
  Recurrence recurrence = Recurrence::viterbi;
  bool is_logarithmic = false;

  [[nodiscard]] bool matches_kernel(const DeviceKernel& kernel) const {
    return kernel.precision == precision && kernel.recurrence == recurrence &&
           kernel.is_logarithmic == is_logarithmic;
  }
};

/// A model's kernels, each loaded on first use. It is thread-safe, and refers to `graph` and
/// `device`.
class KernelLibrary {
 public:
  KernelLibrary(const Graph& graph, const Device& device, KernelSet kernel_set);

  [[nodiscard]] const DeviceKernel& get_kernel(std::size_t index) const { return kernels_[index]; }
  [[nodiscard]] bool has_variant(const KernelVariant& variant) const;

  /// Returns the index of the kernel of `variant` for which `get_cost` is lowest.
  template <class CostFunction>
  [[nodiscard]] std::size_t select_kernel(const KernelVariant& variant,
                                          CostFunction get_cost) const {
    const auto found = std::ranges::min_element(kernels_, {}, [&](const DeviceKernel& kernel) {
      return variant.matches_kernel(kernel) ? std::invoke(get_cost, kernel) : kInfinity;
    });
    VITGEN_ASSERT(variant.matches_kernel(*found));
    return static_cast<std::size_t>(found - kernels_.begin());
  }

  /// Returns the index of the kernel of `variant` that is estimated to finish `tasks` first.
  /// `tasks` must be sorted by decreasing length and not be empty.
  [[nodiscard]] std::size_t select_fastest_kernel(const KernelVariant& variant,
                                                  std::span<Task* const> tasks) const;

  template <class Cost>
  const LoadedKernel<Cost>& load_kernel(std::size_t index) const;

 private:
  /// Declared first, because it may own data that the other members refer to.
  KernelLoader loader_;
  const Graph& graph_;
  const Device& device_;
  std::vector<DeviceKernel> kernels_;
  mutable std::mutex mutex_;
  mutable std::vector<
      std::variant<std::monostate, LoadedKernel<std::uint32_t>, LoadedKernel<double>>>
      loaded_kernels_;
};

}  // namespace vitgen::cuda
