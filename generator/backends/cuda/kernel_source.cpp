#include "generator/backends/cuda/kernel_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "generator/specialize/source.hpp"
#include "generator/specialize/specialize.hpp"
#include "runtime/core/table_view.hpp"

namespace vitgen::cuda {
namespace {

using std::string_view_literals::operator""sv;

constexpr TemplateFile kQualifiers{"qualifiers",
                                   "#define __device__ __attribute__((device))\n"
                                   "#define __forceinline__ inline\n"};

/// The unrolling budget. The planner has already bounded the code size, and a row stays in
/// registers only if every loop over it is unrolled.
constexpr std::size_t kUnbounded = std::size_t{1} << 20;

static_assert(static_cast<Index>(Recurrence::viterbi) == kViterbiRecurrence &&
              static_cast<Index>(Recurrence::forward) == kForwardRecurrence &&
              static_cast<Index>(Recurrence::backward) == kBackwardRecurrence);

/// The macro that selects a semiring in templates/cuda/prelude.hpp, and its kernels' namespace.
struct SemiringName {
  const char* macro;
  const char* variant;
};
constexpr std::array<SemiringName, 4> kSemiringNames{{{"VITGEN_FIXED32", "fixed32"},
                                                      {"VITGEN_FLOAT64", "float64"},
                                                      {"VITGEN_PROBABILITY", "probability"},
                                                      {"VITGEN_LOGARITHM", "logarithm"}}};

SemiringName get_semiring_name(const KernelPlan& plan) {
  if (plan.recurrence != Recurrence::viterbi) return kSemiringNames[plan.is_logarithmic ? 3 : 2];
  return kSemiringNames[plan.precision == Precision::float64 ? 1 : 0];
}

/// One kernel's code, and the prelude that must come between the common source and that code.
struct KernelFragments {
  std::string variant;
  std::string prelude;
  std::string code;
};

/// Returns the source that all kernels of a file share. Every `constexpr` in table.hpp begins a
/// function, which needs the __device__ qualifier.
std::string generate_common_source(std::string_view structures_file) {
  std::string text(get_template_file("common/table.hpp").text);
  for (auto position = text.rfind("constexpr"); position != std::string::npos;
       position = text.rfind("constexpr", position)) {
    text.insert(position, "__device__ ");
  }
  for (const std::string_view name : {"cuda/job.hpp"sv, "cuda/threads.hpp"sv, structures_file}) {
    text.append("\n").append(get_template_file(name).text);
  }
  return text + "\n";
}

SpecializationRequest create_request(std::string_view structures_file, std::string_view prelude,
                                     std::vector<Macro> macros) {
  return {.preludes = {kQualifiers, get_template_file("cuda/builtins.hpp"),
                       get_template_file("common/table.hpp"), get_template_file("cuda/job.hpp"),
                       get_template_file("cuda/threads.hpp"), get_template_file(structures_file),
                       get_template_file(prelude)},
          .macros = std::move(macros),
          .language = Language::cuda,
          .unroll_budget = kUnbounded,
          .max_trip_count = kUnbounded,
          .max_scratch_size = kUnbounded};
}

/// `launcher` is the __global__ function, which declares the template's shared memory.
KernelFragments generate_fragments(const SpecializationRequest& request, std::string variant,
                                   std::string_view launcher) {
  Embedding embedding;
  const ResidualCode residual = specialize_template(request, embedding);
  return {std::move(variant),
          define_macros(request.macros) + std::string(request.preludes.back().text) +
              undefine_macros(request.macros) + "\n",
          residual.declarations + define_constants(embedding.constants, "__device__ const") +
              residual.function + "\n" + std::string(launcher)};
}

template <class Cost>
KernelFragments generate_task_fragments(const KernelPlan& kernel_plan, std::string_view linkage) {
  const ThreadLayout& layout = kernel_plan.layout;
  std::vector<BasicTerm<Cost>> terms;
  terms.reserve(layout.count_terms());
  const auto convert_targets = [&](const std::vector<ThreadLayout::Target>& targets) {
    std::vector<BasicTarget<Cost>> result;
    for (const ThreadLayout::Target& target : targets) {
      bool uses_two_accumulators = false;
      const BasicTerm<Cost>* const first = terms.data() + terms.size();
      for (const BasicTerm<double>& term : target.terms) {
        uses_two_accumulators = uses_two_accumulators || term.accumulator_index != 0;
        terms.push_back({term.operand_kind, term.source, term.thread_shift, term.accumulator_index,
                         term.weight_index, static_cast<Cost>(term.cost)});
      }
      result.push_back({target.index,
                        target.is_continuation,
                        uses_two_accumulators,
                        target.irregular_range_index,
                        {first, static_cast<Index>(target.terms.size())}});
    }
    return result;
  };
  const auto auxiliary_states = convert_targets(layout.auxiliary_states);
  const auto targets = convert_targets(layout.targets);
  const BasicPlan<Cost> plan{.recurrence = static_cast<Index>(kernel_plan.recurrence),
                             .state_count = kernel_plan.state_count,
                             .node_count = kernel_plan.node_count,
                             .thread_count = layout.thread_count,
                             .slot_count = layout.slot_count,
                             .renormalization_interval = kernel_plan.renormalization_interval,
                             .emission_source = kernel_plan.emission_source,
                             .code_bytes = kernel_plan.code_bytes,
                             .code_stride = kernel_plan.code_stride,
                             .quad_stride = kernel_plan.quad_stride,
                             .register_weight_count = kernel_plan.register_weight_count,
                             .needs_upper_bound = kernel_plan.needs_upper_bound,
                             .has_rows_in_registers = kernel_plan.has_rows_in_registers,
                             .uses_shared_memory = kernel_plan.uses_shared_memory,
                             .exchange_size = layout.exchange_size,
                             .scratch_size = kernel_plan.get_scratch_size(),
                             .distribution = kernel_plan.distribution,
                             .shared_slots = make_table_view(layout.shared_slots),
                             .auxiliary_states = make_table_view(auxiliary_states),
                             .targets = make_table_view(targets)};

  const SemiringName semiring = get_semiring_name(kernel_plan);
  std::vector<Macro> macros;
  macros.reserve(std::size(kSemiringNames));
  for (const SemiringName& name : kSemiringNames)
    macros.push_back({name.macro, std::string_view(name.macro) == semiring.macro ? "1" : "0"});
  SpecializationRequest request =
      create_request("cuda/plan.hpp", "cuda/prelude.hpp", std::move(macros));
  for (const char* name :
       {"cuda/rows.hpp", "cuda/transitions.hpp", "cuda/distributions.hpp", "cuda/emissions.hpp",
        "cuda/viterbi.hpp", "cuda/forward_backward.hpp", "cuda/task.hpp"})
    request.templates.push_back(get_template_file(name));
  request.entry_name = "run_task";
  request.plan = &plan;
  if (!kernel_plan.has_rows_in_registers) request.unroll_budget = request.max_trip_count = 1;
  const std::string launcher = fmt::format(
      "// {}\n{}__global__ void __launch_bounds__({}, 1) {}(const Job job) {{\n"
      "  alignas(16) __shared__ Cost shared[{}];\n  run_task(job, shared);\n}}\n",
      kernel_plan.format_summary(), linkage, kernel_plan.get_block_size(), kKernelName,
      kernel_plan.uses_shared_memory ? std::max(layout.exchange_size, 1U) : 1);
  return generate_fragments(request, semiring.variant, launcher);
}

KernelFragments generate_fragments(const KernelPlan& kernel_plan, std::string_view linkage) {
  return kernel_plan.precision == Precision::float64
             ? generate_task_fragments<double>(kernel_plan, linkage)
             : generate_task_fragments<std::uint32_t>(kernel_plan, linkage);
}

KernelFragments generate_fragments(const ProfileShape& shape, std::string_view linkage) {
  const ProfilePlan plan{shape.slot_count, shape.get_quad_count(), shape.is_gapped};
  SpecializationRequest request = create_request("cuda/profile_job.hpp", "cuda/profile_prelude.hpp",
                                                 {{"VITGEN_PAIRED", shape.is_paired ? "1" : "0"}});
  request.templates = {get_template_file("cuda/profile_kernel.hpp")};
  request.entry_name = "align_subsequences";
  request.plan = &plan;
  const std::string launcher = fmt::format(
      "// Nodes per thread: {}, {} gaps.\n"
      "{}__global__ void __launch_bounds__(kMultiTaskBlockSize, 1) {}(const ProfileJob job) {{\n"
      "  __shared__ Quad shared[kResidueCodeCount * {} * kThreadGroupSize];\n"
      "  align_subsequences(job, shared);\n}}\n",
      shape.slot_count, shape.is_gapped ? "with" : "without", linkage, kKernelName,
      plan.quad_count);
  return generate_fragments(request, shape.is_paired ? "paired" : "single", launcher);
}

std::string generate_common_source(const KernelPlan& /*design*/) {
  return generate_common_source("cuda/plan.hpp");
}
std::string generate_common_source(const ProfileShape& /*shape*/) {
  return generate_common_source("cuda/profile_job.hpp");
}

template <class Item>
std::string generate_translation_unit(const Item& item) {
  const KernelFragments fragments = generate_fragments(item, "extern \"C\" ");
  return generate_common_source(item) + fragments.prelude + fragments.code;
}

template <class Item>
KernelSources generate_namespaced_sources(std::span<const Item> items) {
  KernelSources kernels{generate_common_source(items.front()), {}};
  std::vector<std::string> variants;
  for (const Item& item : items) {
    KernelFragments fragments = generate_fragments(item, "");
    if (std::ranges::count(variants, fragments.variant) != 0) fragments.prelude.clear();
    variants.push_back(fragments.variant);
    const std::string name = fmt::format("kernel_{}", kernels.names.size());
    kernels.source += fmt::format(
        "namespace {0} {{\n{1}namespace {2} {{\n{3}}}  // namespace {2}\n}}  // namespace {0}\n\n",
        fragments.variant, fragments.prelude, name, fragments.code);
    kernels.names.push_back(fmt::format("{}::{}::{}", fragments.variant, name, kKernelName));
  }
  return kernels;
}

}  // namespace

std::string generate_kernel_source(const KernelPlan& kernel_plan) {
  return generate_translation_unit(kernel_plan);
}
std::string generate_kernel_source(const ProfileShape& shape) {
  return generate_translation_unit(shape);
}

KernelSources generate_kernel_sources(std::span<const KernelPlan> kernel_plans) {
  return generate_namespaced_sources(kernel_plans);
}
KernelSources generate_kernel_sources(std::span<const ProfileShape> shapes) {
  return generate_namespaced_sources(shapes);
}

Fingerprint compute_fingerprint(const KernelPlan& kernel_plan) {
  const ThreadLayout& layout = kernel_plan.layout;
  Fingerprint key;
  key.add_value(kernel_plan.precision)
      .add_value(kernel_plan.state_count)
      .add_value(kernel_plan.renormalization_interval)
      .add_value(kernel_plan.code_bytes);
  key.add_value(kernel_plan.recurrence)
      .add_value(kernel_plan.is_logarithmic)
      .add_value(kernel_plan.node_count)
      .add_value(kernel_plan.emission_source)
      .add_value(kernel_plan.needs_upper_bound);
  const DistributionPlan& distribution = kernel_plan.distribution;
  key.add_value(distribution.family)
      .add_value(distribution.component_count)
      .add_value(distribution.feature_count)
      .add_value(distribution.has_floor)
      .add_value(distribution.floor_cost);
  key.add_value(kernel_plan.code_stride)
      .add_value(kernel_plan.quad_stride)
      .add_value(kernel_plan.register_weight_count)
      .add_value(kernel_plan.has_rows_in_registers);
  key.add_value(kernel_plan.uses_shared_memory)
      .add_value(layout.thread_count)
      .add_value(layout.slot_count)
      .add_value(layout.exchange_size);
  key.add_value(layout.shared_slots).add_value(layout.auxiliary_states.size());
  for (const auto* targets : {&layout.auxiliary_states, &layout.targets}) {
    for (const ThreadLayout::Target& target : *targets) {
      key.add_value(target.index)
          .add_value(target.is_continuation)
          .add_value(target.irregular_range_index)
          .add_value(target.terms.size());
      for (const BasicTerm<double>& term : target.terms) {
        key.add_value(term.operand_kind)
            .add_value(term.source)
            .add_value(term.thread_shift)
            .add_value(term.accumulator_index)
            .add_value(term.weight_index);
        key.add_value(term.cost);
      }
    }
  }
  return key;
}

Fingerprint compute_fingerprint(const ProfileShape& shape) {
  return Fingerprint()
      .add_value(shape.slot_count)
      .add_value(shape.is_gapped)
      .add_value(shape.is_paired);
}

}  // namespace vitgen::cuda
