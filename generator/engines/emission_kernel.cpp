#include "generator/engines/emission_kernel.hpp"

#include <span>

#include "generator/backends/cpu/emission_request.hpp"

namespace vitgen {
namespace {

Fingerprint compute_plan_fingerprint(const kernel::EmissionPlan& plan) {
  Fingerprint fingerprint;
  fingerprint.add_value(plan.form).add_value(plan.input_count);
  for (const auto& table : {plan.biases, plan.centers, plan.scales, plan.coefficients})
    fingerprint.add_value(std::span(table.data, table.size));
  return fingerprint;
}

}  // namespace

CompiledKernel compile_emission_kernel(const Distribution& distribution, Isa isa,
                                       const EngineOptions& options) {
  if (distribution.empty() || options.engine != Engine::generated) return {};
  const EmissionTables tables(distribution);
  const kernel::EmissionPlan plan = tables.get_plan();
  CompiledKernel compiled =
      compile_template(create_emission_request(plan, isa), compute_plan_fingerprint(plan));
  if (options.timings) {
    options.timings->specialization_seconds += compiled.specialize_seconds;
    options.timings->compilation_seconds += compiled.compile_seconds;
  }
  return compiled;
}

}  // namespace vitgen
