#include "generator/engines/planned_kernel_source.hpp"

#include <array>
#include <mutex>

#include "generator/backends/cpu/live_planner.hpp"
#include "generator/backends/cpu/plan.hpp"
#include "generator/cache/archive.hpp"
#include "generator/engines/cached_plans.hpp"
#include "generator/engines/emission_kernel.hpp"
#include "generator/engines/tiered_kernel.hpp"
#include "runtime/support/cancellation_scope.hpp"
#include "vitgen/cost_units.hpp"

namespace vitgen {
namespace {

constexpr std::array kKernelKinds{KernelKind::lanes, KernelKind::rows, KernelKind::live};

class PlannedKernelSource final : public KernelSource {
 public:
  PlannedKernelSource(WeightedModel model, const std::optional<Fingerprint>& cache_key,
                      EngineOptions options, bool has_rebindable_weights)
      : model_(std::move(model)),
        graph_(model_.get_graph()),
        options_(std::move(options)),
        isa_(options_.runtime.get_effective_isa()),
        cache_key_(cache_key),
        has_rebindable_weights_(has_rebindable_weights) {
    require_supported_isa(isa_);
    emission_kernel_ = compile_emission_kernel(graph_.distribution, isa_, options_);
    graph_.distribution.kernels[static_cast<std::size_t>(isa_)] = emission_kernel_.function;
    if (cache_key_) cache_key_->add_value(isa_).add_value(options_.level.value_or(-1));
    const auto should_use_live = [&] {
      return should_use_live_kernel(model_, isa_, options_.level);
    };
    if (!options_.kernel && (cache_key_ ? load_or_compute(*cache_key_, should_use_live)
                                        : measure_planning_time(should_use_live))) {
      options_.kernel = KernelKind::live;
    }
    if (options_.level.value_or(0) == 0) return;
    const Precision initial_precision = get_initial_precision(graph_.scale);
    const PlanCandidate& rows_candidate =
        get_candidate(options_.kernel.value_or(KernelKind::rows), {isa_, initial_precision});
    if (rows_candidate.cycles == kInfinity &&
        get_step_cycles(KernelKind::lanes, initial_precision) == kInfinity)
      check_table_size(rows_candidate);
  }

  [[nodiscard]] const Graph& get_graph() const override { return graph_; }
  [[nodiscard]] Isa get_isa() const override { return isa_; }

  [[nodiscard]] double get_step_cycles(KernelKind kind, Precision precision) const override {
    return get_enabled_cycles(kind, {isa_, precision}, options_.kernel);
  }

  [[nodiscard]] const Kernel& get_kernel(KernelKind kind, Precision precision) const override {
    return build_kernel(kind, {isa_, precision});
  }

  [[nodiscard]] double get_sum_product_cycles(KernelKind kind,
                                              Recurrence direction) const override {
    // The live kernel has no sum-product form. A kind is enabled in both directions or in neither.
    const auto forced_kind = options_.kernel == KernelKind::live ? std::nullopt : options_.kernel;
    const double cycles =
        get_enabled_cycles(kind, get_sum_product_target(Recurrence::forward), forced_kind);
    return cycles == kInfinity ? cycles
                               : get_candidate(kind, get_sum_product_target(direction)).cycles;
  }

  [[nodiscard]] const Kernel& get_sum_product_kernel(KernelKind kind,
                                                     Recurrence direction) const override {
    return build_kernel(kind, get_sum_product_target(direction));
  }

  [[nodiscard]] KernelFunction get_kernel_function(const Kernel& kernel,
                                                   double work_cycles) const override {
    return get_kernel_state(kernel.kind, {isa_, kernel.precision, kernel.recurrence})
        .tiered_kernel->get_entry_point(work_cycles);
  }

 private:
  struct KernelState {
    std::once_flag planned_flag;
    PlanCandidate candidate;
    std::once_flag built_flag;
    Plan plan;
    std::optional<TieredKernel> tiered_kernel;
  };

  KernelState& get_kernel_state(KernelKind kind, const CpuTarget& target) const {
    // Viterbi in fixed32 and in float64, then forward and backward, which are always in float64.
    const std::size_t variant =
        static_cast<std::size_t>(target.precision) + static_cast<std::size_t>(target.recurrence);
    return kernel_states_[variant][static_cast<std::size_t>(kind)];
  }

  [[nodiscard]] CpuTarget get_sum_product_target(Recurrence direction) const {
    return {isa_, Precision::float64, direction, has_rebindable_weights_};
  }

  [[nodiscard]] double get_enabled_cycles(KernelKind kind, const CpuTarget& target,
                                          std::optional<KernelKind> forced_kind) const {
    const bool is_enabled = forced_kind ? kind == *forced_kind : kind != KernelKind::live;
    const bool is_outperformed = !forced_kind && kind == KernelKind::lanes &&
                                 !can_lanes_outperform(get_candidate(KernelKind::rows, target));
    return is_enabled && !is_outperformed ? get_candidate(kind, target).cycles : kInfinity;
  }

  [[nodiscard]] const Kernel& build_kernel(KernelKind kind, const CpuTarget& target) const {
    KernelState& state = get_kernel_state(kind, target);
    const PlanCandidate& selected_candidate = get_candidate(kind, target);
    std::call_once(state.built_flag, [&] {
      check_table_size(selected_candidate);
      state.plan = measure_planning_time(selected_candidate.build_plan);
      state.tiered_kernel.emplace(model_, selected_candidate, state.plan.kernel, options_);
    });
    return state.plan.kernel;
  }

  template <class Function>
  std::invoke_result_t<Function> measure_planning_time(const Function& function) const {
    const CancellationScope cancellation_scope(options_.runtime);
    return vitgen::measure_time(options_.timings.get(), &CompileTimings::planning_seconds,
                                function);
  }

  [[nodiscard]] PlanCandidate select_candidate(KernelKind kind, const CpuTarget& target) const {
    if (target.recurrence != Recurrence::viterbi)
      return create_plan_candidate(model_, target, kind, 0);
    PlanCandidate selected_candidate = choose_plan_candidate(model_, target, kind, options_.level);
    // Results that fixed point cannot certify must be recomputed, even if float64 needs level 0.
    const bool is_fallback = target.precision == Precision::float64 && graph_.scale != 0;
    return is_fallback && selected_candidate.cycles == kInfinity
               ? create_plan_candidate(model_, target, kind, 0)
               : selected_candidate;
  }

  const PlanCandidate& get_candidate(KernelKind kind, const CpuTarget& target) const {
    KernelState& state = get_kernel_state(kind, target);
    std::call_once(state.planned_flag, [&] {
      const auto create_candidate = [this, kind, target] { return select_candidate(kind, target); };
      state.candidate = cache_key_ ? load_or_create_candidate(Fingerprint(*cache_key_)
                                                                  .add_value(kind)
                                                                  .add_value(target.precision)
                                                                  .add_value(target.recurrence),
                                                              create_candidate)
                                   : measure_planning_time(create_candidate);
    });
    return state.candidate;
  }

  WeightedModel model_;
  Graph graph_;
  EngineOptions options_;
  Isa isa_;
  CompiledKernel emission_kernel_;
  std::optional<Fingerprint> cache_key_;
  bool has_rebindable_weights_;
  mutable std::array<std::array<KernelState, kKernelKinds.size()>, 4> kernel_states_;
};

}  // namespace

std::shared_ptr<const KernelSource> create_planned_kernel_source(
    WeightedModel model, const std::optional<Fingerprint>& cache_key,
    const EngineOptions& options) {
  return std::make_shared<PlannedKernelSource>(std::move(model), cache_key, options, false);
}

std::shared_ptr<const KernelSource> create_rebindable_kernel_source(WeightedModel model,
                                                                    const EngineOptions& options) {
  return std::make_shared<PlannedKernelSource>(std::move(model), std::nullopt, options, true);
}

}  // namespace vitgen
