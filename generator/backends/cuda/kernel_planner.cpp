#include "generator/backends/cuda/kernel_planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "generator/backends/cuda/cycle_estimate.hpp"
#include "generator/passes/pass_pipeline.hpp"
#include "generator/passes/renormalization_schedule.hpp"
#include "runtime/core/density.hpp"
#include "runtime/core/features.hpp"
#include "runtime/support/assert.hpp"
#include "vitgen/error.hpp"

namespace vitgen::cuda {
namespace {

/// The current row, the next row, and the emissions being loaded.
constexpr Index kRegisterRowCount = 3;
/// Registers reserved for weights that are loaded from memory at each step.
constexpr Index kInFlightWeightCount = 16;
/// In a larger block a thread cannot use all 255 registers.
constexpr Index kMaxRegisterBlockSize = 256;
/// A kernel with rows in memory needs few registers, and many threads to hide memory latency.
constexpr Index kMemoryKernelBlockSize = 1024;
/// Up to this many codes, the emission table is indexed [quad][code], so that a warp of
/// single-thread tasks loads a quad from a few cache lines.
constexpr Index kMaxInterleavedCodeCount = 64;
/// A second kernel needs a second compilation, so its latency must be lower by this factor.
constexpr double kMinSecondKernelSpeedup = 1.5;

/// The limits on costs, in bits, that templates/cuda/forward_backward.hpp assumes of probabilities.
constexpr double kMinProbabilityCost = -8;
constexpr double kMaxMixingEdgeCost = 100;
/// A factor of an edge's probability can be as large as the reciprocal of another edge's.
constexpr double kMaxFactoredEdgeCost = 100;
/// A float64 kernel needs more temporary registers, so fewer may hold rows and weights.
constexpr Index kMaxFloat64RegisterCount = 184;
/// A logarithmic term is about 100 instructions.
constexpr std::size_t kMaxLogarithmicTermCount = 48;

/// Whether every state reaches every state in one step, with a bounded cost.
bool has_bounded_mixing(const TransitionGraph& graph) {
  return std::ranges::all_of(graph.incoming_edges, [&](const std::vector<IncomingEdge>& edges) {
    return edges.size() == graph.size() &&
           std::ranges::max(edges, {}, &IncomingEdge::cost).cost <= kMaxMixingEdgeCost;
  });
}

void convert_to_probabilities(KernelPlan& plan) {
  const auto convert_cost = [](double& cost) { cost = std::exp2(-cost); };
  ThreadLayout& layout = plan.layout;
  for (auto* costs : {&plan.start_weights, &layout.weights, &layout.irregular_edge_weights})
    std::ranges::for_each(*costs, convert_cost);
  for (auto* targets : {&layout.auxiliary_states, &layout.targets}) {
    for (ThreadLayout::Target& target : *targets)
      std::ranges::for_each(target.terms, convert_cost, &BasicTerm<double>::cost);
  }
}

/// Returns nullopt if there is no distribution, or if the host must evaluate it: a covariance
/// matrix needs a factorization for each pattern of missing features, and a floor depends on every
/// state.
std::optional<DistributionPlan> plan_distribution(const Distribution& distribution,
                                                  const KernelPlan& plan) {
  const bool has_floor = distribution.density_floor > 0;
  if (distribution.empty() || has_covariance_matrices(distribution) ||
      (has_floor && plan.node_count < plan.state_count))
    return std::nullopt;
  DistributionPlan result{.family = kGaussianFamily,
                          .component_count = distribution.component_count,
                          .feature_count = distribution.feature_count,
                          .has_floor = has_floor,
                          .floor_cost = has_floor ? -std::log2(distribution.density_floor) : 0,
                          .max_feature = kMaxFeatureMagnitude};
  if (distribution.type == DistributionType::bernoulli) {
    result.family = kBernoulliFamily;
    result.max_feature = 1;
  } else if (!is_gaussian(distribution.type)) {
    result.family =
        distribution.type == DistributionType::poisson ? kPoissonFamily : kMultinomialFamily;
    result.max_feature = kMaxFeatureCount;
  }
  return result;
}

class KernelPlanner {
 public:
  /// `prototype` gives the precision, recurrence and is_logarithmic of the planned kernels.
  KernelPlanner(const WeightedModel& model, KernelPlan prototype, const KernelLimits& limits)
      : model_(model),
        prototype_(std::move(prototype)),
        limits_(limits),
        arithmetic_(model, prototype_.precision,
                    prototype_.recurrence == Recurrence::viterbi ? Semiring::min_plus
                                                                 : Semiring::sum_product),
        pipeline_(model, arithmetic_) {
    const TransitionGraph& graph = pipeline_.get_reachable_graph();
    if (prototype_.precision == Precision::float64)
      limits_.max_register_count = std::min(limits.max_register_count, kMaxFloat64RegisterCount);
    prototype_.state_count = model.state_count;
    prototype_.node_count = graph.size();
    prototype_.renormalization_interval =
        choose_renormalization_schedule(model, graph, arithmetic_).interval;
    prototype_.needs_upper_bound = prototype_.has_probabilities() && !has_bounded_mixing(graph);
  }

  /// Appends the selected plans to `plans`.
  void append_plans(std::optional<KernelKind> kind, std::vector<KernelPlan>& plans) {
    if (kind == KernelKind::live) throw Error("the live kernel runs only on the CPU");
    if (kind != KernelKind::lanes && limits_.thread_count != 1) evaluate_block_sizes();
    if (kind != KernelKind::rows && limits_.thread_count <= 1 && can_keep_rows_in_registers(1))
      evaluate_term_layout(create_factored_graph(StateOrder::original, 1), StateOrder::original, 1);
    if (!highest_throughput_) {
      throw Error(
          "the model is too large for the CUDA lanes kernel (one thread per sequence); omit the "
          "kernel option");
    }
    const bool needs_second_kernel =
        !prototype_.is_logarithmic &&
        lowest_latency_->plan.latency_cycles * kMinSecondKernelSpeedup <
            highest_throughput_->plan.latency_cycles;
    append_candidate(std::move(*highest_throughput_), plans);
    if (needs_second_kernel) append_candidate(std::move(*lowest_latency_), plans);
  }

 private:
  struct Candidate {
    KernelPlan plan;
    StateOrder state_order;
  };

  [[nodiscard]] Index get_register_cost_capacity() const {
    return limits_.max_register_count / prototype_.get_words_per_cost();
  }

  [[nodiscard]] bool can_keep_rows_in_registers(Index thread_count) const {
    return kRegisterRowCount * ceil_divide(prototype_.node_count, thread_count) <=
           get_register_cost_capacity();
  }

  TransitionGraph create_factored_graph(StateOrder order, Index thread_count,
                                        bool transposes = false) {
    if (prototype_.has_probabilities() && std::ranges::any_of(model_.edge_cost, [](double cost) {
          return cost > kMaxFactoredEdgeCost;
        }))
      return pipeline_.run_passes({.state_order = order, .transposes = transposes});
    return pipeline_.run_passes({.state_order = order,
                                 .transposes = transposes,
                                 .factoring = thread_count == 1
                                                  ? Factoring::rank_one_blocks
                                                  : Factoring::rank_one_and_high_indegree});
  }

  void evaluate_block_sizes() {
    std::vector<Index> block_sizes;
    for (Index thread_count = kWarpSize; thread_count <= kMaxRegisterBlockSize;
         thread_count += kWarpSize) {
      const bool is_candidate = limits_.thread_count == 0
                                    ? thread_count < prototype_.node_count + kWarpSize
                                    : thread_count == limits_.thread_count;
      if (is_candidate && can_keep_rows_in_registers(thread_count))
        block_sizes.push_back(thread_count);
    }
    if (block_sizes.empty()) {
      evaluate_irregular_layout(limits_.thread_count == 0 ? kMemoryKernelBlockSize
                                                          : limits_.thread_count);
      return;
    }
    for (const StateOrder order : {StateOrder::original, StateOrder::locality}) {
      const TransitionGraph graph = create_factored_graph(order, kWarpSize);
      for (const Index thread_count : block_sizes) evaluate_term_layout(graph, order, thread_count);
    }
    if (!highest_throughput_) evaluate_irregular_layout(block_sizes.back());
  }

  /// Returns nullopt if the layout would exceed the limits on registers or terms.
  [[nodiscard]] std::optional<ThreadLayout> build_term_layout(const TransitionGraph& graph,
                                                              Index thread_count) const {
    // Each thread stores every auxiliary state, and a term covers at most one edge per thread.
    if (kRegisterRowCount * ceil_divide(graph.size(), thread_count) + graph.auxiliary_edges.size() >
            get_register_cost_capacity() ||
        thread_count > kMaxRegisterBlockSize ||
        graph.count_edges() > limits_.max_term_count * thread_count)
      return std::nullopt;
    ThreadLayout layout =
        build_thread_layout(graph, thread_count, true, arithmetic_.get_saturation_cost());
    if (layout.count_terms() > limits_.max_term_count) return std::nullopt;
    return layout;
  }

  void evaluate_term_layout(const TransitionGraph& graph, StateOrder order, Index thread_count) {
    if (auto layout = build_term_layout(graph, thread_count))
      evaluate_candidate({create_plan(graph, std::move(*layout)), order});
  }

  void evaluate_irregular_layout(Index thread_count) {
    const TransitionGraph& graph = pipeline_.get_reachable_graph();
    evaluate_candidate({create_plan(graph, build_thread_layout(graph, thread_count, false,
                                                               arithmetic_.get_saturation_cost())),
                        StateOrder::original});
  }

  void evaluate_candidate(Candidate candidate) {
    const KernelPlan& plan = candidate.plan;
    // Several slots that load weights from memory tend to spill, so prefer one slot if possible.
    const bool loads_weights =
        plan.has_rows_in_registers && plan.register_weight_count < plan.layout.get_weight_count();
    if (loads_weights && plan.layout.slot_count > 1 && limits_.thread_count == 0 &&
        plan.node_count <= kMaxRegisterBlockSize)
      return;
    if (!lowest_latency_ || plan.latency_cycles < lowest_latency_->plan.latency_cycles)
      lowest_latency_ = candidate;
    if (!highest_throughput_ ||
        plan.throughput_cycles < highest_throughput_->plan.throughput_cycles)
      highest_throughput_ = std::move(candidate);
  }

  void append_candidate(Candidate candidate, std::vector<KernelPlan>& plans) {
    const Index thread_count = candidate.plan.layout.thread_count;
    plans.push_back(std::move(candidate.plan));
    if (prototype_.recurrence == Recurrence::viterbi) return;
    // The backward kernel reads the forward kernel's rows, so each state keeps its position.
    const StateOrder order = candidate.state_order;
    const TransitionGraph graph = pipeline_.run_passes({.state_order = order, .transposes = true});
    std::optional<ThreadLayout> layout =
        build_term_layout(create_factored_graph(order, thread_count, true), thread_count);
    if (!layout) {
      layout = build_thread_layout(graph, thread_count, thread_count == 1,
                                   arithmetic_.get_saturation_cost());
    }
    plans.push_back(create_plan(graph, std::move(*layout)));
    plans.back().recurrence = Recurrence::backward;
  }

  [[nodiscard]] KernelPlan create_plan(const TransitionGraph& graph, ThreadLayout layout) const {
    KernelPlan plan = prototype_;
    plan.state_positions = graph.compute_state_positions(model_.state_count, 0);
    plan.has_rows_in_registers = layout.thread_count <= kMaxRegisterBlockSize &&
                                 can_keep_rows_in_registers(layout.thread_count);
    VITGEN_ASSERT(plan.has_rows_in_registers || layout.count_terms() == 0);
    plan.uses_shared_memory = std::size_t{layout.exchange_size} * plan.get_words_per_cost() * 4 <=
                              limits_.max_shared_bytes;
    if (plan.has_rows_in_registers) {
      const auto used_count = static_cast<Index>(kRegisterRowCount * layout.slot_count +
                                                 layout.auxiliary_states.size());
      const Index available_count = get_register_cost_capacity() - used_count;
      const Index reserved_count = std::min(available_count / 4, kInFlightWeightCount);
      plan.register_weight_count = layout.get_weight_count() <= available_count
                                       ? layout.get_weight_count()
                                       : (available_count - reserved_count) / 4 * 4;
    }
    plan.layout = std::move(layout);
    for (const State state : graph.states)
      plan.start_weights.push_back(arithmetic_.quantize_cost(model_.start_cost[state]));
    choose_emission_layout(plan);
    estimate_cycles(plan);
    if (plan.has_probabilities()) convert_to_probabilities(plan);
    return plan;
  }

  void choose_emission_layout(KernelPlan& plan) const {
    const Index thread_count = plan.layout.thread_count;
    const auto quad_count = static_cast<Index>(ceil_divide(plan.layout.slot_count, 4));
    const std::size_t table_bytes =
        std::size_t{model_.code_count} * quad_count * thread_count * 16 * plan.get_words_per_cost();
    if (!model_.score_column.empty()) plan.emission_source = kInputScores;
    if (const auto distribution = plan_distribution(model_.get_graph().distribution, plan)) {
      plan.emission_source = kInputFeatures;
      plan.distribution = *distribution;
    }
    if (model_.code_count == 0 || table_bytes > limits_.max_emission_bytes) return;
    plan.emission_source = kEmissionTable;
    plan.code_bytes = static_cast<Index>(model_.get_graph().get_step_bytes());
    const bool interleaves_codes =
        thread_count == 1 && model_.code_count <= kMaxInterleavedCodeCount;
    plan.code_stride = interleaves_codes ? 1 : quad_count * thread_count;
    plan.quad_stride =
        interleaves_codes ? static_cast<Index>(round_up(model_.code_count, 8)) : thread_count;
  }

  const WeightedModel& model_;
  KernelPlan prototype_;
  KernelLimits limits_;
  Arithmetic arithmetic_;
  PassPipeline pipeline_;
  /// The best candidates so far for large batches and for a single task.
  std::optional<Candidate> highest_throughput_;
  std::optional<Candidate> lowest_latency_;
};

}  // namespace

Index KernelPlan::get_scratch_size() const {
  if (has_rows_in_registers && uses_shared_memory) return 0;
  return layout.exchange_size +
         (has_rows_in_registers ? 0 : 2 * layout.thread_count * layout.slot_count);
}

DeviceKernel KernelPlan::get_device_kernel() const {
  return {.precision = precision,
          .recurrence = recurrence,
          .is_logarithmic = is_logarithmic,
          .reads_features = emission_source == kInputFeatures,
          .thread_count = layout.thread_count,
          .slot_count = layout.slot_count,
          .code_stride = code_stride,
          .quad_stride = quad_stride,
          .scratch_size = get_scratch_size(),
          .latency_cycles = latency_cycles,
          .throughput_cycles = throughput_cycles,
          .state_positions = state_positions,
          .start_weights = start_weights,
          .weights = layout.weights,
          .irregular_edge_offsets = layout.irregular_edge_offsets,
          .irregular_edge_sources = layout.irregular_edge_sources,
          .irregular_edge_weights = layout.irregular_edge_weights};
}

std::string KernelPlan::format_summary() const {
  std::string arithmetic = precision == Precision::float64 ? "float64" : "32-bit fixed point";
  if (recurrence != Recurrence::viterbi) {
    arithmetic =
        fmt::format("{} with {}", recurrence == Recurrence::forward ? "forward" : "backward",
                    is_logarithmic ? "logarithms" : "probabilities");
  }
  return fmt::format(
      "{}; threads per task: {}; states per thread: {}, in {}; terms: {}; "
      "auxiliary states: {}; irregular edges: {}.",
      arithmetic, layout.thread_count, layout.slot_count,
      has_rows_in_registers ? "registers" : "memory", layout.count_terms(),
      layout.auxiliary_states.size(), layout.irregular_edge_weights.size());
}

void validate_level(std::optional<int> level) {
  if (level.value_or(0) != 0)
    throw Error("CUDA kernels support only level 0; omit the level option");
}

std::vector<KernelPlan> plan_kernels(const WeightedModel& model, std::optional<KernelKind> kind,
                                     const KernelLimits& limits) {
  std::vector<KernelPlan> plans;
  for (const Precision precision : {Precision::fixed32, Precision::float64}) {
    if (precision == Precision::fixed32 && model.scale == 0) continue;
    KernelPlanner(model, {.precision = precision}, limits).append_plans(kind, plans);
  }
  return plans;
}

std::vector<KernelPlan> plan_sum_product_kernels(const WeightedModel& model,
                                                 std::optional<KernelKind> kind,
                                                 const KernelLimits& limits) {
  std::vector<KernelPlan> plans;
  const auto has_small_weights = [](const std::vector<double>* costs) {
    return std::ranges::all_of(*costs, [](double cost) { return cost >= kMinProbabilityCost; });
  };
  if (std::ranges::all_of(
          std::array{&model.start_cost, &model.edge_cost, &model.emission_cost, &model.end_cost},
          has_small_weights)) {
    KernelPlanner(model, {.recurrence = Recurrence::forward}, limits).append_plans(kind, plans);
  }
  KernelLimits logarithmic_limits = limits;
  logarithmic_limits.max_term_count = std::min(limits.max_term_count, kMaxLogarithmicTermCount);
  if (limits.thread_count == 1) logarithmic_limits.thread_count = 0;
  KernelPlanner(model, {.recurrence = Recurrence::forward, .is_logarithmic = true},
                logarithmic_limits)
      .append_plans(KernelKind::rows, plans);
  return plans;
}

}  // namespace vitgen::cuda
