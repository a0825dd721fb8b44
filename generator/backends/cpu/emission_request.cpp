#include "generator/backends/cpu/emission_request.hpp"

#include <string>

namespace vitgen {

SpecializationRequest create_emission_request(const kernel::EmissionPlan& plan, Isa isa) {
  return {
      .preludes = {get_template_file("common/table.hpp"), get_template_file("emissions/plan.hpp"),
                   get_template_file("simd/vector.hpp"),
                   get_template_file("emissions/prelude.hpp")},
      .templates = {get_template_file("emissions/kernel.hpp")},
      .macros = {{"VITGEN_VECTOR_BYTES", std::to_string(get_vector_bytes(isa))}},
      .entry_name = "run_emission_kernel",
      .isa = isa,
      .plan = &plan};
}

}  // namespace vitgen
