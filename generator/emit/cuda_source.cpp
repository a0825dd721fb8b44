#include "generator/emit/cuda_source.hpp"

#include <fmt/core.h>

#include <array>
#include <string>

#include "generator/backends/cpu/plan.hpp"
#include "generator/backends/cuda/kernel_source.hpp"
#include "generator/emit/constant_data.hpp"
#include "generator/emit/profile_source.hpp"
#include "generator/specialize/source.hpp"

namespace vitgen::cuda {
namespace {

constexpr std::string_view kIncludes = R"(
#include "vitgen/cuda.hpp"

#ifdef __NVCC__
#pragma nv_diag_suppress declared_but_not_referenced  // no kernel uses all of its prelude
#endif
)";

constexpr std::array kRecurrenceNames{"viterbi", "forward", "backward"};

std::string format_kernel_initializer(const DeviceKernel& kernel, std::size_t kernel_index,
                                      ConstantArrayPool& arrays) {
  // The structured binding fails to compile if DeviceKernel gains a member, so none is omitted.
  const auto& [precision, recurrence, is_logarithmic, reads_features, thread_count, slot_count,
               code_stride, quad_stride, scratch_size, latency_cycles, throughput_cycles,
               state_positions, start_weights, weights, irregular_edge_offsets,
               irregular_edge_sources, irregular_edge_weights] = kernel;
  std::string text = fmt::format(
      "{{.precision = ::vitgen::Precision::{}, .recurrence = ::vitgen::Recurrence::{}, "
      ".is_logarithmic = {}, .reads_features = {}, "
      ".thread_count = {}, .slot_count = {}, .code_stride = {}, "
      ".quad_stride = {}, .scratch_size = {}, .latency_cycles = {}, .throughput_cycles = {}",
      get_name(precision), kRecurrenceNames.at(static_cast<std::size_t>(recurrence)),
      is_logarithmic, reads_features, thread_count, slot_count, code_stride, quad_stride,
      scratch_size, format_real_literal(latency_cycles), format_real_literal(throughput_cycles));
  const auto add_array_member = [&](std::string_view member, auto values) {
    text +=
        fmt::format(", .{} = {}", member,
                    arrays.add_array(fmt::format("kernel_{}_{}", kernel_index, member), values));
  };
  add_array_member("state_positions", state_positions);
  add_array_member("start_weights", start_weights);
  add_array_member("weights", weights);
  add_array_member("irregular_edge_offsets", irregular_edge_offsets);
  add_array_member("irregular_edge_sources", irregular_edge_sources);
  add_array_member("irregular_edge_weights", irregular_edge_weights);
  return text + "},\n";
}

std::string format_kernel_lookup(const KernelSources& kernels) {
  std::string text = "const void* get_kernel(std::size_t kernel) {\nconst void* const code[] = {";
  for (const std::string& name : kernels.names) {
    text += fmt::format("reinterpret_cast<const void*>({}),", name);
  }
  return text + "};\nreturn code[kernel];\n}\n\n";
}

}  // namespace

std::vector<GeneratedFile> generate_files(const Model& model, const GenerateOptions& options,
                                          const KernelLimits& limits) {
  validate_level(options.level);
  const WeightedModel costs = create_weighted_model(model, options.use_float64);
  const bool has_sum_product = !options.sum_product_directions.empty();
  std::vector<KernelPlan> plans = plan_kernels(costs, {}, limits);
  if (has_sum_product) plans.append_range(plan_sum_product_kernels(costs, {}, limits));
  const KernelSources kernels = generate_kernel_sources(plans);

  ConstantArrayPool arrays;
  const std::string shape = describe_model_size(model);
  std::string banner = shape + "\n";
  std::string host_source =
      format_kernel_lookup(kernels) + "constexpr ::vitgen::cuda::DeviceKernel kKernels[] = {\n";
  for (std::size_t kernel_index = 0; kernel_index < plans.size(); ++kernel_index) {
    banner += fmt::format("\nKernel {}: {}", kernel_index, plans[kernel_index].format_summary());
    host_source +=
        format_kernel_initializer(plans[kernel_index].get_device_kernel(), kernel_index, arrays);
  }
  const std::string graph = format_graph_initializer(costs.get_graph(), true, arrays);
  host_source += fmt::format(R"(}};

std::shared_ptr<const ::vitgen::Runner> make_runner(const ::vitgen::CompiledModel& compiled,
                                                    const ::vitgen::Options& options) {{
  const auto loader = [](std::size_t kernel, int /*architecture*/) {{ return get_kernel(kernel); }};
  const ::vitgen::cuda::KernelSet kernels{{{{std::begin(kKernels), std::end(kKernels)}}, loader}};
  return ::vitgen::cuda::make_runner(compiled.graph, {{kernels{}}}, options);
}}

constexpr ::vitgen::CompiledModel kModel{{.graph = {}, .names = {}, .kernels = {{}},
                                         .make_runner = make_runner}};
)",
                             has_sum_product ? ", [kernels] { return kernels; }" : "", graph,
                             format_names_initializer(model, arrays));
  return {create_header_file(options.naming, shape),
          create_source_file(options.naming, "cu", banner,
                             format_source(kernels.source) + arrays.format_definitions() + "\n" +
                                 format_source(host_source),
                             {}, kIncludes)};
}

std::vector<GeneratedFile> generate_files(const Profile& profile, const GenerateOptions& options) {
  require_no_level(options);
  std::vector<ProfileShape> shapes;
  for (const bool is_gapped : {true, false}) {
    for (const bool is_paired : {false, true}) {
      shapes.push_back(ProfileShape::select_shape(profile.get_node_count(), is_gapped, is_paired));
    }
  }
  const KernelSources kernels = generate_kernel_sources(shapes);
  const std::string lookup_source = format_kernel_lookup(kernels) + R"(
const void* find_kernel(const ::vitgen::cuda::ProfileShape& shape, int /*architecture*/) {
  return get_kernel((shape.is_gapped ? 0 : 2) + (shape.is_paired ? 1 : 0));
}

)";
  return generate_profile_files(profile, options.naming, "cu",
                                format_source(kernels.source + lookup_source),
                                "::vitgen::cuda::make_backend(find_kernel)", kIncludes);
}

}  // namespace vitgen::cuda
