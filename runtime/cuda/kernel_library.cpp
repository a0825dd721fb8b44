#include "runtime/cuda/kernel_library.hpp"

#include <utility>

namespace vitgen::cuda {

KernelLibrary::KernelLibrary(const Graph& graph, const Device& device, KernelSet kernel_set)
    : loader_(std::move(kernel_set.loader)),
      graph_(graph),
      device_(device),
      kernels_(std::move(kernel_set.kernels)),
      loaded_kernels_(kernels_.size()) {}

bool KernelLibrary::has_variant(const KernelVariant& variant) const {
  return std::ranges::any_of(
      kernels_, [&](const DeviceKernel& kernel) { return variant.matches_kernel(kernel); });
}

std::size_t KernelLibrary::select_fastest_kernel(const KernelVariant& variant,
                                                 std::span<Task* const> tasks) const {
  double total_step_count = 0;
  for (const Task* task : tasks) total_step_count += static_cast<double>(task->length);
  return select_kernel(variant, [&](const DeviceKernel& kernel) {
    return std::max(static_cast<double>(tasks[0]->length) * kernel.latency_cycles,
                    total_step_count * kernel.throughput_cycles / kNominalMultiprocessorCount);
  });
}

template <class Cost>
const LoadedKernel<Cost>& KernelLibrary::load_kernel(std::size_t index) const {
  const DeviceGuard device_guard(device_.index);
  const std::scoped_lock lock(mutex_);
  auto& loaded = loaded_kernels_[index];
  if (!std::holds_alternative<LoadedKernel<Cost>>(loaded)) {
    const RowLayout row_layout{graph_, kernels_[index]};
    const void* const function = loader_(index, device_.architecture);
    DeviceTables<Cost> tables(row_layout);
    loaded.template emplace<LoadedKernel<Cost>>(
        LoadedKernel<Cost>{row_layout, function, std::move(tables)});
  }
  return std::get<LoadedKernel<Cost>>(loaded);
}

template const LoadedKernel<std::uint32_t>& KernelLibrary::load_kernel(std::size_t) const;
template const LoadedKernel<double>& KernelLibrary::load_kernel(std::size_t) const;

}  // namespace vitgen::cuda
