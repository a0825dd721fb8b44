#include "generator/emit/generate.hpp"

#include <fmt/core.h>

#include <map>
#include <string>

#include "generator/backends/cpu/kernel_request.hpp"
#include "generator/emit/constant_data.hpp"
#include "generator/emit/emission_source.hpp"
#include "generator/emit/kernel_emitter.hpp"
#include "generator/emit/kernel_selection.hpp"
#include "generator/specialize/source.hpp"

namespace vitgen {
namespace {

std::string format_kernel_initializer(const Kernel& kernel, std::string_view entry_point,
                                      std::string_view positions, std::string_view weights) {
  // The binding makes a new member of Kernel a compile error here, not a silent omission.
  const auto& [kind, precision, isa, function, plan, cycles_per_step, renormalization_interval,
               symbols_per_code, row_vector_count, state_vector_count, scratch_vector_count,
               state_positions, has_external_emissions, in_place, recurrence, weight_costs,
               weight_edges] = kernel;
  const std::string sum_product_members =
      recurrence == Recurrence::viterbi
          ? ""
          : fmt::format(", .recurrence = ::vitgen::Recurrence::{}, .weight_costs = {}",
                        get_name(recurrence), weights);
  return fmt::format(
      "{{.kind = ::vitgen::KernelKind::{}, .precision = ::vitgen::Precision::{}, "
      ".isa = ::vitgen::Isa::{}, .function = {}, .cycles_per_step = {}, .renormalization_interval "
      "= {}, .symbols_per_code = {}, "
      ".row_vector_count = {}, .state_vector_count = {}, .scratch_vector_count = {}, "
      ".state_positions = {}, "
      ".has_external_emissions = {}, .in_place = {}{}}},\n",
      get_name(kind), get_name(precision), get_name(isa), entry_point,
      format_real_literal(cycles_per_step), renormalization_interval, symbols_per_code,
      row_vector_count, state_vector_count, scratch_vector_count, positions, has_external_emissions,
      in_place, sum_product_members);
}

}  // namespace

std::vector<GeneratedFile> generate_cpp(const Model& model, const GenerateOptions& options) {
  const WeightedModel costs = create_weighted_model(model, options.use_float64);
  const std::vector<SelectedKernel> selected_kernels = select_kernels(costs, options);

  KernelEmitter kernel_emitter(
      2);  // The first two preludes (tables and plans) are shared by all variants.
  ConstantArrayPool arrays;
  std::map<std::string_view, std::string> initializers_by_condition;
  bool has_external_emissions = false;
  for (const SelectedKernel& selected_kernel : selected_kernels) {
    const Plan plan = selected_kernel.candidate.build_plan();
    const Kernel& kernel = plan.kernel;
    const std::string variant = fmt::format("{}_{}", get_name(kernel.isa),
                                            get_variant_name(selected_kernel.candidate.target));
    const std::string name = fmt::format("{}_{}", variant, get_name(kernel.kind));
    const std::string weights = arrays.add_array(name + "_weight_costs", kernel.weight_costs);
    initializers_by_condition[get_architecture_condition(kernel.isa)] += format_kernel_initializer(
        kernel,
        kernel_emitter.add_kernel(create_request(selected_kernel.candidate, kernel), variant, name),
        arrays.add_array(name + "_positions", kernel.state_positions), weights);
    has_external_emissions = has_external_emissions || kernel.has_external_emissions;
  }

  std::string model_definition = "constexpr ::vitgen::Kernel kKernels[] = {\n";
  for (const auto& [condition, initializers] : initializers_by_condition) {
    model_definition += fmt::format("#if {}\n{}#endif\n", condition, initializers);
  }
  Graph graph_view = costs.get_graph();
  if (options.sum_product_directions.empty()) graph_view.start_cost = {};
  const std::string graph = format_graph_initializer(graph_view, has_external_emissions, arrays,
                                                     kEmissionKernelsExpression);
  model_definition += fmt::format(
      "}};\n\nconstexpr ::vitgen::CompiledModel kModel"
      "{{.graph = {}, .names = {}, .kernels = kKernels}};\n",
      graph, format_names_initializer(model, arrays));

  const std::string model_summary = describe_model_size(model);
  return {create_header_file(options.naming, model_summary),
          create_source_file(
              options.naming, "cpp", model_summary + "\n\n" + describe_selection(selected_kernels),
              emit_architecture_check(options.isas) + kernel_emitter.emit_source() +
                  emit_emission_kernels(model.distribution.get_view(), options.isas) +
                  arrays.format_definitions() + "\n" + format_source(model_definition))};
}

}  // namespace vitgen
