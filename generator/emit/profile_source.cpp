#include "generator/emit/profile_source.hpp"

#include <fmt/core.h>

#include <map>

#include "generator/backends/profile/kernel_list.hpp"
#include "generator/backends/profile/kernel_request.hpp"
#include "generator/emit/constant_data.hpp"
#include "generator/emit/kernel_emitter.hpp"
#include "generator/specialize/source.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

constexpr ModelDeclaration kProduct{"vitgen::CompiledProfile", "vitgen/search.hpp",
                                    "vitgen::Searcher", "get_compiled_profile()"};

constexpr std::string_view kAccessorTemplate = R"(
/// Initialised on first use, so that other files' static initialisers can call it.
const ::vitgen::CompiledProfile& get_compiled_profile() {{
  static const ::vitgen::CompiledProfile kCompiled{{
      .profile = {{.name = {{{name}, {name_size}}}, .molecule = ::vitgen::Molecule::{molecule},
                  .transitions = {{std::begin(kTransitions), std::end(kTransitions)}},
                  .match = {{std::begin({match}), std::end({match})}},
                  .viterbi = {viterbi}, .msv = {msv}, .forward = {forward},
                  .composition = {{{composition}}}, .max_length = {max_length}}},
      .backend = {backend}}};
  return kCompiled;
}}
)";

std::string format_statistics_initialiser(const std::optional<ScoreDistribution>& statistics) {
  if (!statistics) return "std::nullopt";
  return fmt::format("::vitgen::ScoreDistribution{{{}, {}, {}}}",
                     format_real_literal(statistics->mu), format_real_literal(statistics->lambda),
                     statistics->is_exponential);
}

std::string format_composition_list(const Profile& profile) {
  std::string text;
  for (const double cost : profile.composition)
    text += (text.empty() ? "" : ", ") + format_real_literal(cost);
  return text;
}

std::string format_transitions_array(const Profile& profile) {
  std::string text = "// clang-format off\nconstexpr ::vitgen::Transitions kTransitions[] = {\n";
  for (const auto& [mm, mi, md, im, ii, dm, dd] : profile.transitions) {
    text += fmt::format("    {{{}, {}, {}, {}, {}, {}, {}}},\n", format_real_literal(mm),
                        format_real_literal(mi), format_real_literal(md), format_real_literal(im),
                        format_real_literal(ii), format_real_literal(dm), format_real_literal(dd));
  }
  return text + "};\n// clang-format on\n";
}

}  // namespace

std::vector<GeneratedFile> generate_profile_files(const Profile& profile, const OutputNames& naming,
                                                  std::string_view extension, std::string_view code,
                                                  std::string_view backend,
                                                  std::string_view includes) {
  ConstantArrayPool arrays;
  const std::string accessor_source = fmt::format(
      kAccessorTemplate, fmt::arg("name", format_string_literal(profile.name)),
      fmt::arg("name_size", profile.name.size()), fmt::arg("molecule", get_name(profile.molecule)),
      fmt::arg("match", arrays.add_array("kMatch", profile.match)),
      fmt::arg("viterbi", format_statistics_initialiser(profile.viterbi)),
      fmt::arg("msv", format_statistics_initialiser(profile.msv)),
      fmt::arg("forward", format_statistics_initialiser(profile.forward)),
      fmt::arg("composition", format_composition_list(profile)),
      fmt::arg("max_length", profile.max_length), fmt::arg("backend", backend));
  const std::string banner = fmt::format(
      "The profile has {} nodes, for {}. "
      "The SSV and Viterbi kernels are specialised to its shape, "
      "and read tables that the runtime builds from the parameters below. "
      "A cell takes 12 vector operations, or 2 in the SSV filter.",
      profile.get_node_count(), get_name(profile.molecule));
  const std::string body = std::string(code) + format_transitions_array(profile) +
                           arrays.format_definitions() + format_source(accessor_source);
  return {create_header_file(naming, banner, kProduct),
          create_source_file(naming, extension, banner, body, kProduct, includes)};
}

void require_no_level(const GenerateOptions& options) {
  if (options.level) throw Error("a profile has no specialisation levels; omit the level option");
}

std::vector<GeneratedFile> generate_cpp(const Profile& profile, const GenerateOptions& options) {
  require_no_level(options);
  KernelEmitter code(kSharedProfilePreludeCount);
  std::map<std::string_view, std::string> cases_by_condition;
  for (const Isa isa : options.isas) {
    for_each_kernel(profile, isa, options.use_float64, [&](const PlannedKernel& kernel) {
      const profile::KernelKey& key = kernel.key;
      const std::string entry = code.add_kernel_with_runtime_plan(
          create_profile_request(key, kernel.plan),
          fmt::format("{}_{}", get_name(isa), get_name(key.stage)));
      cases_by_condition[get_architecture_condition(isa)] += fmt::format(
          "if (key == KernelKey{{Stage::{}, VectorLayout::{}, ::vitgen::Isa::{}, {}}}) return "
          "{};\n",
          get_name(key.stage), get_name(key.layout), get_name(isa), key.gapped, entry);
    });
  }
  std::string finder_source = R"(using ::vitgen::profile::KernelKey;
using ::vitgen::profile::Stage;
using ::vitgen::profile::VectorLayout;

/// Returns the kernel for `key`, or null to select the runtime's generic kernel.
::vitgen::KernelFunction find_kernel(const KernelKey& key, const void* /*plan*/) {
)";
  for (const auto& [condition, cases] : cases_by_condition)
    finder_source += fmt::format("#if {}\n{}#endif\n", condition, cases);
  finder_source += "return nullptr;\n}\n";
  return generate_profile_files(profile, options.naming, "cpp",
                                emit_architecture_check(options.isas) + code.emit_source() +
                                    format_source(finder_source) + "\n",
                                "{.find_kernel = find_kernel}");
}

}  // namespace vitgen
