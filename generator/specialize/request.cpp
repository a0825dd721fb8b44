#include "generator/specialize/request.hpp"

#include <stdexcept>
#include <utility>

#include "generator/specialize/embedded.hpp"

namespace vitgen {

TemplateFile get_template_file(std::string_view name) {
  for (const TemplateFile& file : get_embedded_templates()) {
    if (file.name == name) return file;
  }
  throw std::logic_error("no embedded template file is named " + std::string(name));
}

SpecializationRequest create_cpu_request(std::string_view file_name, std::string entry_name,
                                         Isa isa, Precision precision, const void* plan,
                                         Recurrence recurrence) {
  return {.preludes = {get_template_file("common/table.hpp"), get_template_file("cpu/plans.hpp"),
                       get_template_file("simd/vector.hpp"), get_template_file("simd/prelude.hpp"),
                       get_template_file(recurrence == Recurrence::viterbi
                                             ? "semiring/min_plus.hpp"
                                             : "semiring/sum_product.hpp")},
          .templates = {get_template_file(file_name)},
          .macros = {{"VITGEN_VECTOR_BYTES", std::to_string(get_vector_bytes(isa))},
                     {"VITGEN_FLOAT64", precision == Precision::float64 ? "1" : "0"}},
          .entry_name = std::move(entry_name),
          .isa = isa,
          .plan = plan};
}

std::vector<std::string> get_target_features(Isa isa) {
  if (isa == Isa::avx512) return {"avx512f", "avx512bw", "avx512dq", "avx512vl"};
  if (isa == Isa::avx2) return {"avx2", "fma"};
  return {};
}

}  // namespace vitgen
