// The interface between generated code and the runtime. Applications need only decoder.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "vitgen/distribution.hpp"
#include "vitgen/isa.hpp"

/// Increment on any change to this file, or to a job or profile plan in the kernel templates.
/// It is a macro because generated code tests it in #if.
#define VITGEN_CONTRACT_VERSION 3

namespace vitgen {

using Symbol = std::uint32_t;
using State = std::uint32_t;
inline constexpr State kNoState = ~State{0};

/// The arithmetic of a kernel. Costs are -log2 p in both.
///
/// `fixed32` is 32-bit fixed point with Graph::scale units per bit, so sums are exact and the only
/// error is the quantization of each weight. Weights are even, and costs saturate at the odd value
/// 2^30 - 1. Hence an odd cost derives from a saturated one and is only a lower bound, while an
/// even cost is exact. The runtime recomputes in `float64` any `fixed32` result that saturated or
/// may exceed the error bound.
enum class Precision : std::uint8_t { fixed32, float64 };

/// `lanes` is inter-sequence SIMD (one sequence per lane), `rows` is intra-sequence SIMD (states
/// across the lanes), and `live` prunes dominated states exactly.
enum class KernelKind : std::uint8_t { lanes, rows, live };

/// What a kernel computes. `viterbi` is in the min-plus semiring. The others are in the sum-product
/// semiring and in float64, and `backward` is `forward` on the transposed graph.
enum class Recurrence : std::uint8_t { viterbi, forward, backward };

/// The model data that the runtime reads directly, outside the kernels. Costs are in bits, and
/// state indices are those of the source model.
struct Graph {
  std::uint32_t state_count = 0;
  /// Alphabet::get_code_count(), or 0 for a model that reads per-step scores.
  std::uint32_t code_count = 0;
  /// Fixed-point units per bit, a power of two; 0 if the model supports only float64.
  double scale = 0;
  /// The constant, in bits, that fixed32 adds to every emission cost so that none is negative. It
  /// is an even number of units. The costs of a fixed32 Task include it once per step.
  double emission_bias = 0;
  /// The edges into state j are [edge_offsets[j], edge_offsets[j + 1]), sorted by source.
  std::span<const std::uint32_t> edge_offsets;
  std::span<const State> edge_source;
  std::span<const double> edge_cost;
  std::span<const double> end_cost;
  /// Generated code omits these, and possibly the emissions, unless it includes sum-product.
  std::span<const double> start_cost{};
  /// For per-step scores: the number of scores per step, and the column that each state reads.
  std::uint32_t column_count = 0;
  std::span<const std::uint32_t> score_column;
  /// The emissions of code x are [emission_offsets[x], emission_offsets[x + 1]), sorted by state.
  /// They may be omitted unless a kernel that reads symbols sets `has_external_emissions`.
  std::span<const std::uint32_t> emission_offsets;
  std::span<const State> emission_state;
  std::span<const double> emission_cost;
  /// If not empty, an observation is `column_count` features, and `score_column` is empty.
  Distribution distribution{};

  /// The size of one observation: a code of 1 or 4 bytes, or `column_count` float64 scores.
  [[nodiscard]] constexpr std::size_t get_step_bytes() const {
    return code_count == 0 ? column_count * sizeof(double) : code_count <= 256 ? 1 : sizeof(Symbol);
  }
};

/// The value, in fixed-point units, at which fixed32 costs saturate.
inline constexpr std::uint32_t kFixed32SaturationCost = (1U << 30) - 1;

/// A kernel's entry point. `plan` is the template's static parameter, which specialized code reads
/// only for tables that were not embedded; `job` is the template's job structure.
using KernelFunction = void (*)(const void* plan, const void* job);

/// Describes one recurrence compiled for one instruction set and precision.
struct Kernel {
  KernelKind kind = KernelKind::rows;
  Precision precision = Precision::float64;
  Isa isa = Isa::sse2;
  KernelFunction function = nullptr;
  const void* plan = nullptr;
  /// Estimated cycles per step of one sequence or, for `lanes`, of one vector of sequences.
  double cycles_per_step = 0;
  /// The maximum step count between renormalizations, and the maximum number of consecutive
  /// symbols that are folded into one code.
  std::uint32_t renormalization_interval = 1;
  std::uint32_t symbols_per_code = 1;
  /// Sizes in SIMD vectors: of a cost row, of its prefix that holds states, and of a job's scratch.
  std::uint32_t row_vector_count = 0;
  std::uint32_t state_vector_count = 0;
  std::uint32_t scratch_vector_count = 0;
  /// The index of each state in a row (kNoState if it is unreachable): a vector index for `lanes`,
  /// an element index for `rows`.
  std::span<const std::uint32_t> state_positions;
  /// The kernel has no emission table, so the runtime passes one row of emission costs per step.
  bool has_external_emissions = false;
  /// Whether a step's output row may alias its input row.
  bool in_place = false;
  Recurrence recurrence = Recurrence::viterbi;
  /// A sum-product kernel is specialized on the topology and reads its transition weights from the
  /// job. These are their costs in bits, in the kernel's order.
  std::span<const double> weight_costs{};
  /// Empty, unless the weights are rebindable. Weight i then has the cost of the Graph's edge
  /// `weight_edges[i]` or, if that is kNoState, `weight_costs[i]`.
  std::span<const std::uint32_t> weight_edges{};
};

/// The model's names. `labels` is empty if the labels equal the state names.
struct Names {
  std::span<const std::string_view> states;
  std::span<const std::string_view> labels;
  std::span<const std::string_view> alphabet;
  std::span<const std::string_view> features{};
};

class Runner;
struct Options;

/// The type that a generated `model()` function returns.
struct CompiledModel {
  Graph graph;
  Names names;
  /// At least one kernel for each supported instruction set and precision.
  std::span<const Kernel> kernels;
  /// Set by generated code that does not run on CPU kernels.
  std::shared_ptr<const Runner> (*make_runner)(const CompiledModel&, const Options&) = nullptr;
};

}  // namespace vitgen
