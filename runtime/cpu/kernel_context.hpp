#pragma once

#include <cstddef>
#include <mutex>
#include <optional>

#include "runtime/cpu/emission_loader.hpp"
#include "runtime/cpu/simd/ops.hpp"
#include "runtime/cpu/traceback_tables.hpp"

namespace vitgen {

/// A kernel with its SIMD operations and the tables that the runtime needs to call it.
template <class Cost>
class KernelContext {
 public:
  KernelContext(const Graph& model_graph, const Kernel& selected_kernel)
      : graph(model_graph),
        kernel(selected_kernel),
        ops(get_simd_ops<Cost>(kernel.isa, kernel.kind)),
        costs_per_vector(static_cast<std::uint32_t>(get_vector_bytes(kernel.isa)) / sizeof(Cost)),
        sequence_count(kernel.kind == KernelKind::lanes ? costs_per_vector : 1),
        costs_per_row(std::size_t{kernel.row_vector_count} * costs_per_vector),
        map(graph, kernel) {
    if (kernel.has_external_emissions) emission_loader.emplace(graph, kernel, map, sequence_count);
  }

  /// Builds the tables on the first call. Thread-safe.
  const TracebackTables<Cost>& get_traceback_tables() const {
    std::call_once(traceback_once_flag_, [this] { traceback_tables_.emplace(graph, kernel, map); });
    return *traceback_tables_;
  }

  const Graph& graph;
  const Kernel& kernel;
  const SimdOps<Cost>& ops;
  std::uint32_t costs_per_vector;
  /// The number of sequences that the kernel runs at once.
  std::uint32_t sequence_count;
  std::size_t costs_per_row;
  RowMap<Cost> map;
  std::optional<EmissionLoader<Cost>> emission_loader;

 private:
  mutable std::once_flag traceback_once_flag_;
  mutable std::optional<TracebackTables<Cost>> traceback_tables_;
};

}  // namespace vitgen
