// The interface between generated CUDA code and the runtime.
// Applications include decoder.hpp and do not need this header.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "vitgen/contract.hpp"
#include "vitgen/options.hpp"
#include "vitgen/profile_backend.hpp"

namespace vitgen::cuda {

/// The host's description of one kernel. Its weights are costs in the units of `precision` or, in a
/// sum-product kernel that is not logarithmic, probabilities.
struct DeviceKernel {
  Precision precision = Precision::float64;
  /// A backward kernel directly follows the forward kernel whose rows it reads.
  Recurrence recurrence = Recurrence::viterbi;
  bool is_logarithmic = false;
  /// Whether the kernel evaluates Graph::distribution.
  bool reads_features = false;
  /// Threads per task (1 or a multiple of the warp size), and states per thread.
  std::uint32_t thread_count = 1;
  std::uint32_t slot_count = 1;
  /// Strides of the emission table in quads: between codes, and between the quads of one code.
  /// If they are 0 there is no table: the kernel reads per-step scores or emission costs.
  std::uint32_t code_stride = 0;
  std::uint32_t quad_stride = 0;
  /// Scratch memory per task, in costs.
  std::uint32_t scratch_size = 0;
  /// Estimated cycles per step: the latency of a single task, and the multiprocessor time per task
  /// in a large batch.
  double latency_cycles = 0;
  double throughput_cycles = 0;

  /// For each state, thread_index * slot_count + slot; kNoState if the state is unreachable.
  std::span<const std::uint32_t> state_positions{};
  /// Indexed by position.
  std::span<const double> start_weights{};
  /// The weights that differ between threads, indexed [weight][thread].
  std::span<const double> weights{};
  std::span<const std::uint32_t> irregular_edge_offsets{};
  std::span<const std::uint32_t> irregular_edge_sources{};
  std::span<const double> irregular_edge_weights{};
};

/// Returns the kernel with the given index, in the form that cudaLaunchKernel takes. It is called
/// at most once per kernel and lives as long as the runner, so it may own the code and the tables.
using KernelLoader = std::function<const void*(std::size_t kernel, int architecture)>;

struct KernelSet {
  std::vector<DeviceKernel> kernels;
  KernelLoader loader;
};

struct DeviceProgram {
  /// Must have a kernel for each precision in use.
  KernelSet viterbi;
  /// Called at most once, on first need. If it is empty, sum-product runs on the CPU.
  std::function<KernelSet()> create_sum_product_kernels{};
};

/// Creates a runner on the calling thread's device. `graph` must include its emissions. Throws
/// Error if there is no GPU.
std::shared_ptr<const Runner> make_runner(const Graph& graph, DeviceProgram program,
                                          const Options& options);

/// The parameters to which a profile kernel is specialised.
struct ProfileShape {
  std::uint32_t slot_count = 0;
  bool is_gapped = true;
  /// Whether a word holds two 16-bit scores instead of one 32-bit score.
  bool is_paired = false;

  /// Returns the shape of minimum estimated cost. A node needs seven registers, a strip has eight
  /// threads, and a thread's fixed overhead per residue equals the work of about four nodes.
  static constexpr ProfileShape select_shape(std::size_t node_count, bool is_gapped,
                                             bool is_paired) {
    const auto estimate_cost = [&](std::size_t slot_count) {
      return ((node_count - 1) / (8 * slot_count) + 1) * (slot_count + 4);
    };
    std::uint32_t best_slot_count = 24;
    for (std::uint32_t slot_count = 23; slot_count >= 8; --slot_count) {
      if (estimate_cost(slot_count) < estimate_cost(best_slot_count)) best_slot_count = slot_count;
    }
    return {best_slot_count, is_gapped, is_paired};
  }
  /// The number of four-word quads that hold a thread's emissions for one residue.
  [[nodiscard]] std::uint32_t get_quad_count() const {
    return is_paired ? (slot_count + 7) / 8 : (slot_count + 3) / 4;
  }
  auto operator<=>(const ProfileShape&) const = default;
};

/// Like KernelLoader. The returned kernel must stay valid for the lifetime of the loader.
using ProfileLoader = std::function<const void*(const ProfileShape& shape, int architecture)>;

/// Creates a backend that runs the Viterbi filter and the int32 Viterbi stage on the calling
/// thread's device. Throws Error if there is no GPU.
profile::Backend make_backend(ProfileLoader loader, const Options& options = {});

}  // namespace vitgen::cuda
