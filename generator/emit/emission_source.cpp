#include "generator/emit/emission_source.hpp"

#include <fmt/core.h>

#include "generator/backends/cpu/emission_request.hpp"
#include "generator/emit/kernel_emitter.hpp"
#include "generator/specialize/specialize.hpp"

namespace vitgen {

std::string emit_emission_kernels(const Distribution& distribution, std::span<const Isa> isas) {
  if (distribution.empty()) return "";
  const EmissionTables tables(distribution);
  const kernel::EmissionPlan plan = tables.get_plan();
  KernelEmitter emitter(kSharedEmissionPreludeCount);
  std::string assignments;
  for (const Isa isa : isas) {
    const std::string name(get_name(isa));
    const std::string entry_point =
        emitter.add_kernel(create_emission_request(plan, isa), name, "tables");
    assignments += guard_by_architecture(
        isa,
        fmt::format("kernels[static_cast<int>(::vitgen::Isa::{})] = {};\n", name, entry_point));
  }
  return "namespace emissions {\n\n" + emitter.emit_source() +
         format_source(
             "constexpr auto list_kernels() {\n"
             "decltype(::vitgen::Distribution::kernels) kernels{};\n" +
             assignments + "return kernels;\n}\n") +
         "\n}  // namespace emissions\n\n";
}

}  // namespace vitgen
