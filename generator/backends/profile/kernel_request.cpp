#include "generator/backends/profile/kernel_request.hpp"

#include <array>

namespace vitgen {

SpecializationRequest create_profile_request(const profile::KernelKey& key, const void* plan) {
  const std::string entry_name = "run_profile_" + get_name(key.layout);
  const bool saturates =
      key.stage == profile::Stage::ssv_filter || key.stage == profile::Stage::viterbi_saturating;
  return {
      .preludes = {get_template_file("common/table.hpp"), get_template_file("profile/plans.hpp"),
                   get_template_file("simd/vector.hpp"), get_template_file("profile/scores.hpp")},
      .templates = {get_template_file(key.layout == profile::VectorLayout::pairs
                                          ? "profile/stripes.hpp"
                                          : "profile/" + get_name(key.layout) + ".hpp")},
      .macros = {{"VITGEN_VECTOR_BYTES", std::to_string(get_vector_bytes(key.isa))},
                 {"VITGEN_SCORE_BITS", std::to_string(get_score_bits(key.stage))},
                 {"VITGEN_SATURATES", saturates ? "1" : "0"}},
      .entry_name = entry_name,
      .isa = key.isa,
      .plan = plan,
      // With more stripes than this the rows do not fit in registers, so unrolling is no faster.
      .max_trip_count = 16,
      .max_scratch_size = 32};
}

std::string get_name(Molecule molecule) {
  return std::array{"protein", "dna", "rna"}.at(static_cast<std::size_t>(molecule));
}

std::string get_name(profile::Stage stage) {
  return std::array{"ssv_filter", "viterbi_filter", "viterbi_int32", "viterbi_float64",
                    "viterbi_saturating"}
      .at(static_cast<std::size_t>(stage));
}

std::string get_name(profile::VectorLayout layout) {
  return std::array{"lanes", "stripes", "pairs", "diagonals"}.at(static_cast<std::size_t>(layout));
}

}  // namespace vitgen
